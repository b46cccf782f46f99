import type { HttpBackend } from "../../core/backend.js";
import type { Scope } from "../../core/card.js";
import { isObject, type Json, stringifyJson } from "../../core/json.js";
import { VERSION } from "../../core/version.js";
import { textOf as filledIn, partsOf } from "../../policy/templates.js";
import type { HttpRequest } from "../../sources/http/exchange.js";
import { fill, fillObject, UnfitArgument } from "./fill.js";

/** The request of an `http` card. Every value is encoded for its place. Throws `UnfitArgument` or `RuleError`. */
export function httpRequestOf(backend: HttpBackend, scope: Scope): HttpRequest {
  const url = urlOf(backend.url, scope);
  const query = formOf(fillObject(backend.query, scope));
  if (query) url.search = url.search ? `${url.search}&${query}` : query;
  const headers = {
    "user-agent": `toolcard/${VERSION}`,
    accept: "application/json, */*;q=0.5",
    "accept-encoding": "identity",
    ...headersOf(backend.headers, scope),
  };
  const body = fill(backend.body, scope);
  if (body === undefined) return { method: backend.method, url, headers };
  const typed = { "content-type": "application/json", ...headers };
  return { method: backend.method, url, headers: typed, body: bodyOf(body, typed["content-type"]) };
}

export function headersOf(templates: Readonly<Record<string, string>>, scope: Scope): Record<string, string> {
  const headers = Object.entries(fillObject(templates, scope)).map(([name, value]) => {
    const text = textOf(value ?? null);
    if (/[^\x20-\x7e]/.test(text))
      throw new UnfitArgument(`the value for "${name}" may hold only printable ASCII, on one line.`);
    return [name.toLowerCase(), text];
  });
  return Object.fromEntries(headers);
}

function urlOf(template: string, scope: Scope): URL {
  let text = "";
  for (const [index, part] of partsOf(template).entries()) {
    if (index % 2 === 0) {
      text += part;
      continue;
    }
    const value = filledIn(part, scope);
    // Encoding is not enough for dots: URLs resolve `%2e%2e`, and some servers decode `%2F` before they route.
    if (
      !text.includes("?") &&
      (value === "" || value.split(/[/\\]/).some((piece) => /^(\.|%2e){1,2}(;|$)/i.test(piece)))
    ) {
      throw new UnfitArgument(`${part} is part of a path, so it cannot be empty or hold "." or ".." as a segment.`);
    }
    text += encode(value);
  }
  return new URL(text);
}

function bodyOf(body: Json, type: string): string {
  if (type.includes("json")) return stringifyJson(body);
  return type.startsWith("application/x-www-form-urlencoded") && isObject(body) ? formOf(body) : textOf(body);
}

/** A list repeats its name, and null is left out. */
function formOf(fields: Record<string, Json | undefined>): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    (Array.isArray(value) ? value : [value ?? null])
      .filter((item) => item !== null)
      .map((item) => `${encode(name)}=${encode(textOf(item))}`),
  );
  return pairs.join("&");
}

function textOf(value: Json): string {
  return typeof value === "string" ? value : stringifyJson(value);
}

function encode(text: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw new UnfitArgument("an argument holds half of a Unicode character.");
  }
}
