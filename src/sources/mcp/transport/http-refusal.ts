import type { IncomingMessage } from "node:http";
import { RPC, type RpcError } from "../../../core/errors.js";
import { isObject } from "../../../core/json.js";
import { visibleLine } from "../../../core/visible-text.js";
import { failureOfStatus, readBody } from "./http-client.js";
import type { Failure, Outbound } from "./transport.js";

const BODY_BYTES = 2 ** 20;
const ABOUT_SESSION = /session|not initiali[sz]ed|protocol.?version/i;
/** What the SDKs' transports answer before a request reaches any handler. */
const TRANSPORT_CODES = new Set<number>([-32000, -32001, RPC.invalidRequest, RPC.unsupportedVersion]);

/** How far the handshake has come: not yet done, done with no session, or done with one. */
export type Standing = "opening" | "sessionless" | "session";

/**
 * What an HTTP error means for a request: the text of its JSON-RPC answer, or else a failure. `tryHarmless` sends a
 * request in the same session that no server with that session would refuse.
 */
export async function readRefusal(
  response: IncomingMessage,
  { id, method }: Outbound,
  standing: Standing,
  tryHarmless: () => Promise<IncomingMessage | undefined>,
): Promise<string | Failure> {
  const status = response.statusCode ?? 0;
  const text = await textOf(response);
  const { error, id: answered } = errorIn(text);
  const failure = failureOfStatus(status, error && visibleLine(error.message.slice(0, 300)));
  if (failure.kind === "unsent") return failure;
  const isOwn = error !== undefined && answered === id;
  if (standing !== "opening" && (status === 400 || status === 404)) {
    const aboutSession = error && TRANSPORT_CODES.has(error.code) && ABOUT_SESSION.test(error.message);
    // An error with the request's id may come from its handler, which has then run, whatever its words.
    const turnedAway = async (): Promise<boolean> =>
      !isOwn || (status === 404 && ABOUT_SESSION.test(error.message)) || isAlike(await tryHarmless(), status, error);
    if (aboutSession || (standing === "session" && (await turnedAway()))) return { ...failure, kind: "forgotten" };
  }
  // The handshake needs the status of `initialize`, to know when to try the old transport.
  if (method === "initialize") return failure;
  return isOwn || (error && answered === undefined && status < 500) ? text : failure;
}

async function isAlike(other: IncomingMessage | undefined, status: number, error: RpcError): Promise<boolean> {
  if (other?.statusCode !== status) return false;
  const said = errorIn(await textOf(other)).error;
  return said?.code === error.code && said.message === error.message;
}

async function textOf(response: IncomingMessage): Promise<string> {
  const body = await readBody(response, BODY_BYTES);
  return typeof body === "string" ? "" : body.text;
}

function errorIn(text: string): { error?: RpcError; id?: unknown } {
  try {
    const { jsonrpc, error, id } = JSON.parse(text);
    const valid = jsonrpc === "2.0" && isObject(error) && typeof error.message === "string";
    return valid && typeof error.code === "number" ? { error: error as RpcError, id: id ?? undefined } : {};
  } catch {
    return {};
  }
}
