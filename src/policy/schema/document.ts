import { isObject, type Json, ownValue } from "../../core/json.js";
import { isSchema } from "./keywords.js";

export const MAX_SCHEMA_DEPTH = 64;
export const MAX_SCHEMA_VALUES = 50_000;

/** Whether a schema is small enough to walk and to compile. Servers are not trusted to see to that. */
export function isBounded(schema: Json): boolean {
  let values = 0;
  const fits = (value: Json | undefined, depth: number): boolean => {
    if (++values > MAX_SCHEMA_VALUES || depth > MAX_SCHEMA_DEPTH) return false;
    return (
      !(Array.isArray(value) || isObject(value)) || Object.values(value).every((member) => fits(member, depth + 1))
    );
  };
  return fits(schema, 0);
}

/** What a `$ref` names within `root`: by pointer, anchor or `$id`. Nothing is ever fetched. */
export function resolveRef(ref: string, root: Json): Json | undefined {
  const [address = "", fragment = ""] = ref.split("#");
  const base =
    address === "" ? root : findSchema(root, ({ $id }) => typeof $id === "string" && $id.split("#")[0] === address);
  const found =
    fragment === "" || fragment.startsWith("/")
      ? follow(base, fragment)
      : findSchema(base, ({ $anchor, $id }) => $anchor === fragment || $id === `#${fragment}`);
  return isSchema(found) ? found : undefined;
}

function follow(start: Json | undefined, pointer: string): Json | undefined {
  try {
    return keysOf(decodeURIComponent(pointer)).reduce(memberOf, start);
  } catch {
    return undefined;
  }
}

/** The keys that a JSON pointer names. */
export function keysOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function memberOf(value: Json | undefined, key: string): Json | undefined {
  return Array.isArray(value) ? value[Number(key)] : isObject(value) ? ownValue(value, key) : undefined;
}

function findSchema(
  value: Json | undefined,
  matches: (schema: Record<string, Json | undefined>) => boolean,
): Json | undefined {
  if (isObject(value) && matches(value)) return value;
  for (const member of Array.isArray(value) || isObject(value) ? Object.values(value) : []) {
    const found = findSchema(member, matches);
    if (found) return found;
  }
  return undefined;
}
