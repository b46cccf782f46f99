import type { IncomingMessage } from "node:http";
import { forbidden } from "../server/http/guard.js";
import { publicAddress } from "./address.js";
import { type Exchange, Refusal } from "./exchange.js";

const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** On every answer. No page may frame the console, since one click there approves a call. */
export const SAFETY_HEADERS = new Map([
  ["content-security-policy", CONTENT_POLICY],
  ["x-frame-options", "DENY"],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cache-control", "no-store"],
]);

/** The MCP endpoint's check of `Host`. Its check of `Origin` is left out, as the console has a stricter one. */
export function checkHost({ gateway, request: { headers, socket } }: Exchange, hosts: readonly string[]): void {
  const reason = forbidden({ headers: { host: headers.host }, socket } as IncomingMessage, gateway, hosts);
  if (reason !== undefined) throw new Refusal(403, "forbidden", reason);
}

/** Only the console's own pages may use the API: not another port of this machine, nor those under `http.origins`. */
export function checkSameOrigin({ gateway, request: { headers } }: Exchange): void {
  const { origin, host, "sec-fetch-site": site = "none" } = headers;
  const published = publicAddress(gateway.settings);
  const own = [`http://${host}`, `https://${host}`, published && new URL(published).origin];
  if ((site === "same-origin" || site === "none") && (origin === undefined || own.includes(origin))) return;
  throw new Refusal(403, "cross_site", "The console's API takes requests from its own pages only.");
}
