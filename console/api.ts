import type { SessionView } from "../src/console/api/shapes.js";
import { parseJson, stringifyJson } from "../src/core/json.js";

const KEY = "toolcard.key";

/** Tells the app that the session is gone, and views that something was changed from this page. */
export const events = new EventTarget();

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

async function send(method: string, path: string, body?: object): Promise<Response> {
  const headers = { "x-toolcard-key": localStorage.getItem(KEY) ?? "", "content-type": "application/json" };
  // A relative address, so that the console also works under a proxy's path.
  const response = await fetch(`api/${path}`, { method, headers, body: body && stringifyJson(body) }).catch(() => {
    throw new ApiError("unreachable", "The gateway cannot be reached.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (error?.code === "signed_out") events.dispatchEvent(new Event("signed-out"));
  throw new ApiError(error?.code ?? "fault", error?.message ?? `The gateway answered HTTP ${response.status}.`);
}

/** With the gateway's own parser, so that an approver sees every digit of a long number. */
async function read<T>(response: Response): Promise<T> {
  return parseJson(await response.text()) as T;
}

export async function get<T>(path: string): Promise<T> {
  return read(await send("GET", path));
}

export async function post<T>(path: string, body: object = {}): Promise<T> {
  try {
    return await read(await send("POST", path, body));
  } finally {
    events.dispatchEvent(new Event("changed"));
  }
}

export async function download(path: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await send("GET", path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function signIn(link: string): Promise<SessionView> {
  const { key, ...session } = await post<SessionView & { key: string }>("session", { link });
  localStorage.setItem(KEY, key);
  return session;
}

export async function signOut(): Promise<void> {
  await send("DELETE", "session");
  localStorage.removeItem(KEY);
  events.dispatchEvent(new Event("signed-out"));
}

export const hasSignedIn = (): boolean => localStorage.getItem(KEY) !== null;
