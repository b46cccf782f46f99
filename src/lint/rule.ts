import type { Subject } from "./subject.js";

export const SEVERITIES = ["error", "warning", "note"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Stands for the tool in a finding about the whole catalog. */
export const WHOLE_CATALOG = "*";

export interface Finding {
  /** The tool's id, or `WHOLE_CATALOG`. */
  readonly tool: string;
  readonly rule: string;
  readonly severity: Severity;
  /** Quotes the definition, so it is untrusted text. */
  readonly message: string;
  readonly fix: string;
}

interface About {
  readonly id: string;
  readonly severity: Severity;
  readonly summary: string;
  readonly fix: string;
}

export interface ToolRule extends About {
  /** What is wrong, if anything. `names` holds the name of every tool in the catalog. */
  check(tool: Subject, names: ReadonlySet<string>): string | undefined;
}

/** Is given only the tools for which it is not turned off. */
export interface CatalogRule extends About {
  checkAll(tools: readonly Subject[]): Iterable<{ readonly tool?: Subject; readonly message: string }>;
}

export type Rule = ToolRule | CatalogRule;
