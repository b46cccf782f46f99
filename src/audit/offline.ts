// The pipeline's steps that need no server and no store, as `test` and `replay` take them.
import { Audience } from "../catalog/audience.js";
import { serverOf } from "../catalog/merge-cards.js";
import { isSealed } from "../catalog/tiers.js";
import type { Scope, Verdict } from "../core/card.js";
import type { Charge, Decision } from "../core/decision.js";
import { formatDuration } from "../core/duration.js";
import { RuleError } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { looseId } from "../core/loose-id.js";
import type { Settings } from "../core/settings.js";
import type { Tool } from "../core/tool.js";
import { evaluate } from "../policy/expressions.js";
import { render } from "../policy/templates.js";

/** A verdict, with its grounds in words for the cards' author. */
export interface Ruling {
  readonly verdict: Verdict;
  readonly why?: string;
}

export function deny(why: string): Ruling {
  return { verdict: "deny", why };
}

/** Why the tool does not exist for the user, if it does not. `hidden` is left to the caller, since lookups pass it. */
export function whyUnreachable(tool: Tool, { user, now }: Scope, settings: Settings): string | undefined {
  if (isSealed(tool, serverOf(tool.id, settings))) return "It is restricted, and lacks who or approval.by.";
  if (new Audience([tool], settings, () => now).admitsToTool(user, tool)) return undefined;
  return `Its who does not admit ${user.id}.`;
}

/** The value of the card's `once` key, if it has one. Throws `RuleError`. */
export function onceValue({ card }: Tool, scope: Scope): Json | undefined {
  const value = card.once && evaluate(card.once.key, scope);
  if (value === null) throw new RuleError("The once key is null.");
  return value === undefined ? undefined : looseId(value);
}

/** A decision together with the limits that its charges would pass. Throws `RuleError`. */
export function ruling(tool: Tool, scope: Scope, decision: Decision, passed: readonly Charge[]): Ruling {
  const reasons = decision.reasons.map(({ rule, message }) => `${message} [${rule}]`);
  if (decision.verdict === "deny") return deny(reasons.join(" "));
  const binding = passed.filter(({ limit }) => !limit.observe);
  const denying = binding.find(({ limit }) => limit.effect === "deny");
  if (denying) return deny(describeExcess(denying));
  if (decision.verdict === "allow" && binding.length === 0) return { verdict: "allow" };
  // A summary that cannot be written refuses the call, so a case that expects `ask` must meet it too.
  if (tool.card.approval.show !== undefined) render(tool.card.approval.show, scope);
  return { verdict: "ask", why: [...reasons, ...binding.map(describeExcess)].join(" ") };
}

/** As in the pipeline, an expression that fails refuses the call. */
export function denyOnRuleError<T>(work: () => T): T | Ruling {
  try {
    return work();
  } catch (error) {
    if (error instanceof RuleError) return deny(error.message);
    throw error;
  }
}

function describeExcess({ limit, amount }: Charge): string {
  const what = limit.sum === undefined ? "It" : String(amount);
  return `${what} would pass the limit of ${limit.max} in ${formatDuration(limit.perMs)}. [${limit.id}]`;
}
