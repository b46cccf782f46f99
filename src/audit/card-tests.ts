import type { Lock } from "../catalog/lock-file.js";
import { toolFromCards } from "../catalog/tools.js";
import { type CardTest, NOTHING_SEEN, type Verdict } from "../core/card.js";
import { ConfigError } from "../core/errors.js";
import { stringifyJson } from "../core/json.js";
import type { Settings } from "../core/settings.js";
import type { Tool } from "../core/tool.js";
import { userNamed } from "../identity/users.js";
import { checkArguments } from "../policy/arguments.js";
import { decide } from "../policy/decide.js";
import { withDefaults } from "../policy/defaults.js";
import { knownTools } from "./known-tools.js";
import { deny, denyOnRuleError, onceValue, type Ruling, ruling, whyUnreachable } from "./offline.js";

export interface CaseResult {
  /** The key of the card that holds the case. */
  readonly card: string;
  readonly name: string;
  /** `toolcard.yaml:31:9`. */
  readonly place: string;
  readonly ok: boolean;
  readonly expect: Verdict;
  /** `error` for a case that cannot be run as it is written. */
  readonly got: Verdict | "error";
  readonly why?: string;
  /** Whether the tool's schema and hints were at hand. If not, the cards alone decided. */
  readonly defined: boolean;
}

/** Decides every card's cases, each as the first call ever made: no limit is used and no key is taken. */
export function runCardTests(settings: Settings, lock: Lock | undefined, now = Date.now()): CaseResult[] {
  const locked = knownTools(settings, lock);
  return settings.cards.flatMap(({ key, tests = [] }) => {
    if (tests.length === 0) return [];
    const tool = locked.get(key) ?? toolFromCards(key, settings);
    return tests.map((test, index) => {
      const { got, why } = runCase(tool, test, settings, now);
      const place = settings.locate(["tools", key, "tests", index]);
      const { expect } = test;
      return { card: key, name: nameOf(test), place, ok: got === expect, expect, got, why, defined: locked.has(key) };
    });
  });
}

function runCase(tool: Tool, test: CardTest, settings: Settings, now: number): Pick<CaseResult, "got" | "why"> {
  try {
    const { verdict, why } = denyOnRuleError(() => decideCase(tool, test, settings, now));
    return { got: verdict, why };
  } catch (error) {
    // Not a refusal, or a case that expects one would pass on a misspelt user.
    if (error instanceof ConfigError) return { got: "error", why: error.message };
    throw error;
  }
}

function decideCase(tool: Tool, test: CardTest, settings: Settings, now: number): Ruling {
  const user = typeof test.user === "object" ? test.user : userNamed(settings, test.user);
  const unchecked = { user, now, folder: settings.folder, tool };
  const unreachable = whyUnreachable(tool, unchecked, settings);
  if (unreachable) return deny(unreachable);
  const checked = checkArguments(tool, withDefaults(tool, test.args), unchecked);
  if (checked.problem !== undefined) return deny(checked.problem);
  onceValue(tool, { ...unchecked, args: checked.args });

  const scope = { ...unchecked, args: checked.args, lookup: test.lookup, seen: test.seen ?? NOTHING_SEEN };
  const decision = decide(tool, scope);
  const passed = decision.charges.filter(({ amount, limit }) => amount > limit.max);
  return ruling(tool, scope, decision, passed);
}

function nameOf({ name, user = "local", args }: CardTest): string {
  return name ?? `${typeof user === "string" ? user : user.id} ${stringifyJson(args)}`;
}
