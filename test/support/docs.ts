import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./workspace.js";

export interface CodeBlock {
  readonly language: string;
  readonly code: string;
}

/** The fenced blocks of a page under docs/: all of them, or those under the `##` heading that starts with `section`. */
export function codeBlocks(page: string, section?: string): CodeBlock[] {
  const whole = readFileSync(join(CHECKOUT, "docs", page), "utf8");
  const text = section === undefined ? whole : whole.split(/^## /m).find((part) => part.startsWith(section));
  if (text === undefined) throw new Error(`docs/${page} has no section "${section}".`);
  return Array.from(text.matchAll(/^```(\w*)\n(.*?)^```$/gms), ([, language, code]) => ({ language, code }));
}
