import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { resolveRef } from "./document.js";
import { isSchema, KEYWORDS, mapMembers, mapSubschemas } from "./keywords.js";

/** A bounded schema less what a host could not compile, since one such part can fail its whole list. A sound one is returned itself. */
export function presentable(root: JsonObject): JsonObject {
  const mend = (schema: Json): Json => {
    if (!isObject(schema)) return isSchema(schema) ? schema : {};
    return mapMembers(schema, (value, keyword) =>
      isUsable(keyword, value, schema, root) ? mapSubschemas(keyword, value, mend) : undefined,
    );
  };
  return mend(root) as JsonObject;
}

function isUsable(keyword: string, value: Json, schema: JsonObject, root: JsonObject): boolean {
  if (KEYWORDS.get(keyword)?.fits(value) === false) return false;
  if (keyword === "$ref") return resolveRef(value as string, root) !== undefined;
  if (keyword === "pattern") return isJavaScriptPattern(value as string);
  if (keyword === "patternProperties") return Object.keys(value as JsonObject).every(isJavaScriptPattern);
  if (keyword === "nullable") return schema.type !== undefined;
  return !((keyword === "exclusiveMinimum" || keyword === "exclusiveMaximum") && typeof value === "boolean");
}

function isJavaScriptPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, "u"));
  } catch {
    return false;
  }
}
