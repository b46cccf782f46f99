import { ExactNumber, isObject, type Json } from "./json.js";

/** A value with its numbers as text. A tool that takes both 7 and "7" means one thing, so they share a key or a pool. */
export function looseId(value: Json): Json {
  if (typeof value === "number") return String(value);
  if (value instanceof ExactNumber) return value.digits;
  if (Array.isArray(value)) return value.map(looseId);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, looseId(member ?? null)]));
}
