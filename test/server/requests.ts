import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { defer } from "../support/cleanup.js";
import { modernParams } from "../support/clients.js";

type Call = { name: string } & Record<string, unknown>;
type Headers = Record<string, string>;
type Post = [message: object, headers: Headers];

/** The arguments of `RawHttpClient.post` for a request. */
export const legacyCall = (params: Call, id: unknown = 1): Post => [{ id, method: "tools/call", params }, {}];

export function modernRequest(method: string, params: Record<string, unknown> = {}, capabilities = {}): Post {
  const name = params.name ?? params.taskId;
  const headers = { "mcp-method": method, ...(typeof name === "string" && { "mcp-name": name }) };
  return [{ id: 1, method, params: modernParams(params, capabilities) }, headers];
}

export const modernCall = (params: Call, capabilities = {}): Post => modernRequest("tools/call", params, capabilities);

export const POSTING = {
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
  "mcp-protocol-version": "2026-07-28",
};

/** A POST on a socket of its own, which a test can leave unread or close. Unlike `fetch`, it sends any header. */
export function openPost(url: string, [message, headers]: Post, more: Headers = {}) {
  const outgoing = request(url, { method: "POST", agent: false, headers: { ...POSTING, ...headers, ...more } });
  outgoing.on("error", () => {}).end(JSON.stringify({ jsonrpc: "2.0", ...message }));
  defer(() => outgoing.destroy());
  const response = once(outgoing, "response").then(([incoming]) => incoming as IncomingMessage);
  response.catch(() => {});
  return { response, hangUp: () => outgoing.destroy() };
}
