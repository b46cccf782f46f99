import type { Lock } from "../../catalog/lock-file.js";
import type { Settings } from "../../core/settings.js";
import type { Tool } from "../../core/tool.js";

/** One thing that `check` has to say. An `error` does not work, a `warning` may not be meant, a `note` is only so. */
export interface Finding {
  readonly severity: "error" | "warning" | "note";
  /** A stable name for this kind of finding. */
  readonly rule: string;
  /** The server, tool, card or file that it is about. */
  readonly subject: string;
  readonly message: string;
  /** Where in the config, as `toolcard.yaml:14:11`. */
  readonly place?: string;
  /** The tools that it holds for, where it is about several. */
  readonly tools?: readonly string[];
  /** The end of what a server wrote to stderr. */
  readonly output?: string;
}

/** What the checks look at. */
export interface Survey {
  readonly settings: Settings;
  readonly lock: Lock | undefined;
  readonly tools: readonly Tool[];
  /** The servers whose tools are known. Of another server's cards nothing can be said. */
  readonly known: ReadonlySet<string>;
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
