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

/** What an HTTP error means for a request: the text of its JSON-RPC answer, or else a failure. */
export async function readRefusal(
  response: IncomingMessage,
  { id, method }: Outbound,
  standing: Standing,
): Promise<string | Failure> {
  const status = response.statusCode ?? 0;
  const body = await readBody(response, BODY_BYTES);
  const text = typeof body === "string" ? "" : body.text;
  const { error, id: answered } = errorIn(text);
  const failure = failureOfStatus(status, error && visibleLine(error.message.slice(0, 300)));
  if (failure.kind === "unsent") return failure;
  const isOwn = error !== undefined && answered === id;
  if (standing !== "opening" && (status === 400 || status === 404)) {
    const aboutSession = error && TRANSPORT_CODES.has(error.code) && ABOUT_SESSION.test(error.message);
    // A 400 with the request's id and any other code comes from its handler, which has run, whatever its words.
    const turnedAway = !isOwn || (status === 404 && ABOUT_SESSION.test(error.message));
    if (aboutSession || (standing === "session" && turnedAway)) return { ...failure, kind: "forgotten" };
  }
  // The handshake needs the status of `initialize`, to know when to try the old transport.
  if (method === "initialize") return failure;
  return isOwn || (error && answered === undefined && status < 500) ? text : failure;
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
