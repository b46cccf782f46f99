import { ExactNumber, isObject, type Json, type JsonObject, ownValue } from "../core/json.js";
import { headerParamsOf } from "./header-params.js";

/** In lower case, as `node:http` gives them. */
export const HEADER = {
  version: "mcp-protocol-version",
  session: "mcp-session-id",
  method: "mcp-method",
  name: "mcp-name",
} as const;

type Headers = Readonly<Record<string, string | string[] | undefined>>;
type Mirrored = string | number | boolean | ExactNumber;

/** The parameter that `Mcp-Name` repeats. */
const NAMED_BY = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);

const OPENING = "=?base64?";
const CLOSING = "?=";
const PLAIN = /^[\t\x20-\x7e]*$/;
const DECIMAL = /^-?\d+(\.\d+)?$/;

export function encodeHeaderValue(value: string): string {
  const safe = PLAIN.test(value) && value === value.trim() && !isWrapped(value);
  return safe ? value : OPENING + Buffer.from(value).toString("base64") + CLOSING;
}

/** Undefined for characters that a header may not hold, and for anything but padded Base64 of UTF-8 in the wrapper. */
export function decodeHeaderValue(header: string): string | undefined {
  if (!isWrapped(header)) return PLAIN.test(header) ? header : undefined;
  const base64 = header.slice(OPENING.length, -CLOSING.length);
  const value = Buffer.from(base64, "base64").toString();
  return Buffer.from(value).toString("base64") === base64 ? value : undefined;
}

/** `Mcp-Method`, `Mcp-Name` and each `Mcp-Param-*` for a modern request. `inputSchema` is the called tool's. */
export function mirroredHeaders(method: string, params: JsonObject = {}, inputSchema?: Json): Record<string, string> {
  const headers: Record<string, string> = { [HEADER.method]: method };
  const name = nameIn(method, params);
  if (name !== undefined) headers[HEADER.name] = encodeHeaderValue(name);
  for (const { header, path } of headerParamsOf(inputSchema)) {
    const value = mirroredAt(params.arguments, path);
    if (value !== undefined) headers[header] = encodeHeaderValue(String(value));
  }
  return headers;
}

/** How a modern request's headers disagree with its body, or undefined if they agree. */
export function headerMismatch(
  headers: Headers,
  method: string,
  params: JsonObject,
  inputSchema?: JsonObject,
): string | undefined {
  if (headers[HEADER.method] !== method) return mismatch(headers, HEADER.method, `"method"`);
  const name = nameIn(method, params);
  if (name !== undefined && !agrees(headers[HEADER.name], name)) {
    return mismatch(headers, HEADER.name, `"params.${NAMED_BY.get(method)}"`);
  }
  for (const { header, path } of headerParamsOf(inputSchema)) {
    if (!agrees(headers[header], mirroredAt(params.arguments, path))) {
      return mismatch(headers, header, `the argument "${path.join(".")}"`);
    }
  }
  return undefined;
}

function mismatch(headers: Headers, header: string, source: string): string {
  return `The ${header} header ${headers[header] === undefined ? "is missing" : "differs"}: it must repeat ${source} of the body.`;
}

function agrees(header: Headers[string], value: Mirrored | undefined): boolean {
  if (typeof header !== "string" || value === undefined) return header === value;
  const decoded = decodeHeaderValue(header);
  if (decoded === undefined) return false;
  return decoded === String(value) || (typeof value === "number" && DECIMAL.test(decoded) && Number(decoded) === value);
}

function nameIn(method: string, params: JsonObject): string | undefined {
  const key = NAMED_BY.get(method);
  const name = key && params[key];
  return typeof name === "string" ? name : undefined;
}

function mirroredAt(args: Json | undefined, path: readonly string[]): Mirrored | undefined {
  const value = path.reduce((outer, key) => (isObject(outer) ? ownValue(outer, key) : undefined), args);
  return typeof value !== "object" || value instanceof ExactNumber ? value : undefined;
}

function isWrapped(value: string): boolean {
  return value.startsWith(OPENING) && value.endsWith(CLOSING);
}
