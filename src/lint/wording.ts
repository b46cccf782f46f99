import { shortened } from "../core/shortened.js";

const MOST_NAMED = 5;
const LONGEST_QUOTE = 100;

export function quoted(text: string): string {
  return `"${shortened(text.replace(/\s+/g, " ").trim(), LONGEST_QUOTE)}"`;
}

/** `"a", "b" and 7 more`. */
export function quotedList(items: readonly string[]): string {
  const named = items.slice(0, MOST_NAMED).map(quoted);
  return joined(items.length > MOST_NAMED ? [...named, `${items.length - MOST_NAMED} more`] : named, "and");
}

export function joined(items: readonly string[], conjunction: "and" | "or"): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
}

/** A sentence about some parameters, or undefined if there are none. */
export function aboutParameters(found: readonly { name: string }[], one: string, many: string): string | undefined {
  if (found.length === 0) return undefined;
  const names = quotedList(found.map(({ name }) => name));
  return found.length === 1 ? `The parameter ${names} ${one}.` : `The parameters ${names} ${many}.`;
}
