import { isObject, type Json } from "../../core/json.js";
import { Enforceable } from "./enforceable.js";
import { Expected } from "./expected.js";

/** Where a dotted path leaves a schema: at which of its keys, and what the schema has there. */
export interface DeadEnd {
  readonly at: number;
  readonly fields: readonly string[];
  readonly isList: boolean;
}

/** `open` where the schema does not say what is there. */
export type Reach = "declared" | "open" | DeadEnd;

const MAX_NESTED_LISTS = 8;

/** What a schema that may be missing or broken expects of the whole value. */
export function outlineOf(schema: Json | undefined): Expected {
  const schemas = new Enforceable();
  return new Expected(schemas.add(isObject(schema) ? schema : {}, false), schemas);
}

/** Follows a path as `pick` and `omit` do: through arrays, and through keys that have dots in them. */
export function reachOf(expected: Expected, keys: readonly string[], at = 0, lists = 0): Reach {
  if (at >= keys.length) return "declared";
  const hasFields = expected.declared.size > 0;
  const isUntyped = ["boolean", "number", "object"].every((type) => expected.allows(type));
  const ways: Reach[] = [];
  if (expected.allows("object")) ways.push(...throughMembers(expected, keys, at, lists > 0));
  // Text may itself be JSON.
  if (expected.allows("string") && !(isUntyped && hasFields)) ways.push("open");
  if (expected.allows("array") && !(isUntyped && expected.item(0).isAnything)) {
    const items = new Set([expected.item(0), expected.item(Number.POSITIVE_INFINITY)]);
    for (const item of items) ways.push(lists < MAX_NESTED_LISTS ? reachOf(item, keys, at, lists + 1) : "open");
  }
  return furthest(ways) ?? { at, fields: [], isList: lists > 0 };
}

/** The best that any of several ways gives. */
export function furthest(ways: readonly Reach[]): Reach | undefined {
  const rank = (way: Reach): number => (way === "declared" ? 2e9 : way === "open" ? 1e9 : way.at);
  return [...ways].sort((one, other) => rank(other) - rank(one))[0];
}

function throughMembers(expected: Expected, keys: readonly string[], at: number, isList: boolean): Reach[] {
  const fields = [...new Set([...expected.declared, ...expected.required])];
  const rest = `${keys.slice(at).join(".")}.`;
  const ways = fields
    .filter((name) => rest.startsWith(`${name}.`) || name.startsWith(rest))
    .map((name) => reachOf(expected.member(name), keys, at + name.split(".").length));
  if (ways.length > 0) return ways;
  if (expected.declared.size > 0 && !expected.invitesOthers) return [{ at, fields, isList }];
  // Where the schema states a map, a number is one of its keys and not an index.
  const key = keys[at] ?? "";
  const isKey = /^\d+$/.test(key) && !isList && !expected.allows("array");
  return [isKey ? reachOf(expected.member(key), keys, at + 1) : "open"];
}
