import type { Query, QueryAnswer } from "./query.js";

const AS_WHOLE_LIST = /\bin\s*\(\s*:(\w+)\s*\)/gi;

/** SQLite has no lists, so they are bound as JSON text. `n in (:list)` would then silently match nothing. */
export function refuseListAsText({ text, values }: Query): QueryAnswer | undefined {
  const matched = [...text.matchAll(AS_WHOLE_LIST)].map(([, name]) => name);
  const [name] = values.find(([name, value]) => Array.isArray(value) && matched.includes(name)) ?? [];
  if (name === undefined) return undefined;
  const fix = `The card's query must say "in (select value from json_each(:${name}))".`;
  return { refused: `"${name}" is a list, where SQLite takes one plain value. ${fix}` };
}
