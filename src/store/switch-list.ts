import { coversTool, matchesPattern } from "../core/pattern.js";
import { type Query, sql } from "./engine/database.js";
import type { Opening } from "./record.js";
import type { Switches } from "./store.js";

export const SWITCHES_QUERY: Query = { statement: sql("select body from switches order by place"), values: [] };

export type Switch = Awaited<ReturnType<Switches["list"]>>[number];

export function switchesIn(rows: unknown[] = []): Switch[] {
  return (rows as { body: string }[]).map(({ body }) => JSON.parse(body));
}

export function isSwitchedOff(switches: readonly Switch[], { kind, tool, server }: Opening): boolean {
  return switches.length > 0 && disables(switches, kind === "tool" ? tool : `${server ?? ""}/`);
}

export function disables(switches: readonly Switch[], id: string): boolean {
  return switches.findLast(({ pattern }) => coversTool(pattern, id))?.enabled === false;
}

/** Drops what the new switch overrides, and each `enable` that has no earlier `disable` to make an exception to. */
export function withSwitch(switches: readonly Switch[], added: Switch): Switch[] {
  const overridden = (old: Switch): boolean => spellings(old).every((text) => coversTool(added.pattern, text));
  const rest = [...switches.filter((old) => !overridden(old)), added];
  return rest.filter(
    (later, at) => !later.enabled || rest.slice(0, at).some((earlier) => !earlier.enabled && overlap(earlier, later)),
  );
}

function spellings({ pattern }: Switch): string[] {
  return pattern.includes("/") ? [pattern] : [pattern, `${pattern}/*`];
}

function overlap(a: Switch, b: Switch): boolean {
  return spellings(a).some((first) => spellings(b).some((second) => shareAnId(first, second)));
}

/** Two patterns with stars do whenever their beginnings agree and their ends agree. */
function shareAnId(a: string, b: string): boolean {
  if (!a.includes("*") || !b.includes("*")) return matchesPattern(a, b) || matchesPattern(b, a);
  const [startA, startB] = [a.slice(0, a.indexOf("*")), b.slice(0, b.indexOf("*"))];
  const [endA, endB] = [a.slice(a.lastIndexOf("*") + 1), b.slice(b.lastIndexOf("*") + 1)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}
