import { isObject, type Json, type JsonObject } from "../core/json.js";
import { mapMembers } from "../policy/schema/keywords.js";

/** A field's value as the protocol allows it, or undefined. */
type Mend = (value: Json) => Json | undefined;

const ofType =
  (type: string): Mend =>
  (value) =>
    typeof value === type ? value : undefined;
const [text, flag, number] = [ofType("string"), ofType("boolean"), ofType("number")];

function objectOf(fields: Record<string, Mend>, required?: string): Mend {
  const known = new Map(Object.entries(fields));
  return (value) =>
    isObject(value) && (required === undefined || typeof value[required] === "string")
      ? mapMembers(value, (member, key) => (known.has(key) ? known.get(key)?.(member) : member))
      : undefined;
}

const listOf =
  (mend: Mend): Mend =>
  (value) =>
    Array.isArray(value) ? value.map(mend).filter((item) => item !== undefined) : undefined;

const WORDS = { title: text, description: text };
const item = objectOf({
  ...WORDS,
  mimeType: text,
  size: number,
  _meta: objectOf({}),
  icons: listOf(objectOf({ mimeType: text, sizes: listOf(text), theme: text }, "src")),
  arguments: listOf(objectOf({ ...WORDS, required: flag }, "name")),
  annotations: objectOf({
    title: text,
    openWorldHint: flag,
    audience: listOf(text),
    priority: number,
    lastModified: text,
  }),
});

/**
 * A listed tool, prompt or resource, less the protocol's optional fields that have the wrong type, such as a null
 * `title`. The official clients reject a whole list over one, and with it what every other server offers.
 */
export function wellFormed(listed: JsonObject): JsonObject {
  return item(listed) as JsonObject;
}
