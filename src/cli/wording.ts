import type { Verdict } from "../core/card.js";
import type { Reason } from "../core/decision.js";
import { type Json, stringifyJson } from "../core/json.js";
import { visibleText } from "../core/visible-text.js";
import type { CommonOptions } from "./open.js";
import { type Cell, paint, print } from "./output.js";

const VERDICT_STYLES = { allow: "green", ask: "yellow", deny: "red" } as const;

export function verdictCell(verdict: Verdict): Cell {
  return { text: verdict, style: VERDICT_STYLES[verdict] };
}

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}

export function shortened(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…`;
}

export function reasonFields(label: string, reasons: readonly Reason[] = []): [string, string][] {
  return reasons.map(({ rule, message }) => [label, `${message} [${rule}]`.trim()]);
}

/** Prints a value in full under a heading. As JSON, a string cannot pass for a line of its own. */
export function printValue(heading: string, value: Json | undefined): void {
  if (value === undefined) return;
  print(paint("dim", heading));
  print(`  ${visibleText(stringifyJson(value, 2)).replaceAll("\n", "\n  ")}`);
}

/** A command to suggest, with the `--config` that this one was given. */
export function commandLine({ config }: CommonOptions, words: string): string {
  if (config === "toolcard.yaml") return `toolcard ${words}`;
  const quoted = /^[\w./:@+-]+$/.test(config) ? config : `'${config.replaceAll("'", "'\\''")}'`;
  return `toolcard ${words} --config ${quoted}`;
}
