import { isObject } from "../../core/json.js";
import { sqlParameters } from "../../core/sql-parameters.js";
import type { Query, QueryAnswer } from "./query.js";

/** A parameter as a JSON function's first argument, before `->` or `->>`, or in a test for null. */
const READ_AS_JSON = /\bjsonb?(?:_\w+)?\s*\(\s*:\w+|:\w+(?=\s*->|\s+is\s+(?:not\s+)?null\b)/gi;

/** SQLite has no lists or objects, so they are bound as JSON text. `n in (:list)` would then silently match nothing. */
export function refuseUnreadJson({ text, values }: Query): QueryAnswer | undefined {
  const compound = values.filter(([, value]) => Array.isArray(value) || isObject(value));
  if (compound.length === 0) return undefined;
  const { names } = sqlParameters(text.replace(READ_AS_JSON, " "));
  const [name, value] = compound.find(([name]) => names.includes(name)) ?? [];
  if (name === undefined) return undefined;
  const [kind, use] = Array.isArray(value)
    ? ["a list", `in (select value from json_each(:${name}))`]
    : ["an object", `:${name} ->> 'key'`];
  return {
    refused: `"${name}" is ${kind}, where SQLite takes one plain value. To take ${kind}, the card's query must say "${use}", or "json(:${name})" for its JSON text.`,
  };
}
