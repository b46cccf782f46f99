import { serverOf } from "../../catalog/merge-cards.js";
import type { Rule, Scope, Seen } from "../../core/card.js";
import type { Charge, Decision } from "../../core/decision.js";
import { digestOf } from "../../core/digest.js";
import type { Tool } from "../../core/tool.js";
import { decide, decideRules } from "../../policy/decide.js";
import type { RecordedCall } from "../../store/record.js";
import { expressionsOfRule, readingsOf } from "../card-reads.js";
import { deny, onceValue, type Ruling, ruling, whyUnreachable } from "../offline.js";
import { argumentsFor, omittedHeads, readsAny, requireArguments } from "./arguments.js";
import type { Configs } from "./configs.js";
import type { Ledger, OnceKey } from "./ledger.js";
import { lookupsFor } from "./lookups.js";
import { CannotJudge, isRepeat, repeatsPausedCall, spanOf } from "./recorded.js";

export interface Redecision extends Ruling {
  /** What the call takes if it runs. A repeat under `once` takes nothing. */
  readonly takes?: { readonly charges: readonly Charge[]; readonly once?: OnceKey };
  /** It hangs on whether a limit or a key was freed just before or just after the call was admitted. */
  readonly close?: boolean;
}

/** Takes one recorded call down the pipeline's road under the other config. Throws `RuleError` and `CannotJudge`. */
export function redecide(call: RecordedCall, seen: Seen, configs: Configs, ledger: Ledger): Redecision {
  const { against } = configs;
  if (call.server !== undefined) {
    const server = serverOf(call.tool, against);
    if (!server || server.off?.cause === "disabled") return deny(`The server "${call.server}" is gone or disabled.`);
  } else if (!configs.cardTool(call.tool)) {
    if (configs.wasCardTool(call)) return deny("The card that was this tool is gone.");
    throw new CannotJudge("its tool is defined in code, and the record cannot hold rules that are functions");
  }
  const user = configs.userOf(call);
  if (!user) return deny(`There is no user "${call.user.id}".`);
  const risk = configs.tierOf(call);
  if (!risk) throw new CannotJudge("its tier rests on hints, and the lock file lacks the definition that it met");

  const tool = configs.bareTool(call.tool, risk);
  const expressions = [...tool.card.who, ...readingsOf(tool.card).map(([, expression]) => expression)];
  if (expressions.some((expression) => typeof expression !== "string")) throw new CannotJudge("a rule is a function");
  const unchecked = { user, now: call.time, folder: against.folder, tool };
  const unreachable = whyUnreachable(tool, unchecked, against);
  if (unreachable) return deny(unreachable);
  if (tool.card.hidden && call.parent === undefined) return deny("It is hidden.");
  if (call.route === "lookup" && risk !== "read") return deny(`A lookup needs a read tool, and its risk is ${risk}.`);

  const scope = { ...unchecked, seen, args: argumentsFor(call, tool, unchecked, configs) };
  try {
    const decided = decideChecked(call, tool, scope, configs, ledger);
    const isAskingLookup = decided.verdict === "ask" && call.route === "lookup";
    return isAskingLookup ? { ...decided, ...deny("A lookup cannot ask for a yes.") } : decided;
  } catch (error) {
    // Whatever the missing facts were, a rule that denies without them settles it. A repeat would meet no rule.
    if (!(error instanceof CannotJudge) || (tool.card.once && isRepeat(call))) throw error;
    const decision = decideRules(
      tool.card.rules.filter((rule) => isJudgeable(rule, call)),
      scope,
    );
    if (decision.verdict === "deny") return ruling(tool, scope, decision, []);
    throw error;
  }
}

function decideChecked(call: RecordedCall, tool: Tool, checked: Scope, configs: Configs, ledger: Ledger): Redecision {
  requireArguments(call, tool);
  const span = spanOf(call);
  const once = call.route === "lookup" ? undefined : onceKeyOf(tool, checked);
  const claim = once && ledger.lastClaim(once);
  const keyIsClose = claim !== undefined && Math.abs(claim.leaves - span.start) <= span.end - span.start;
  // A key that was freed while the call waited for it is free, and the record shows such a call as no repeat.
  const hadWaited = keyIsClose && !isRepeat(call) && call.code !== "conflict";
  // A call's span leaves out the time for which it was paused, and it kept its key all that time.
  const isStillPaused = repeatsPausedCall(call) && claim?.args === once?.args;
  if (claim && (claim.leaves > span.start || isStillPaused) && !hadWaited) {
    if (claim.args !== once.args) return { ...deny(`Call ${claim.call} has its once key.`), close: keyIsClose };
    if (call.omitted && !isRepeat(call)) throw new CannotJudge("it may differ from a repeat in omitted arguments");
    return { verdict: "allow", why: `It repeats call ${claim.call}.`, close: keyIsClose };
  }

  const scope = { ...checked, lookup: lookupsFor(call, tool, checked, configs) };
  const decision = withUnknownRepeat(decide(tool, scope), call, tool);
  const { passed, close } = ledger.weigh(decision.charges, span);
  // The summary may quote an omitted argument, and says nothing of the verdict otherwise.
  const shown = call.omitted
    ? { ...tool, card: { ...tool.card, approval: { ...tool.card.approval, show: undefined } } }
    : tool;
  return {
    ...ruling(shown, scope, decision, passed),
    takes: { charges: decision.charges, once },
    close: close || keyIsClose,
  };
}

function onceKeyOf(tool: Tool, scope: Scope): OnceKey | undefined {
  if (!tool.card.once) return undefined;
  const { id, tenant } = scope.user;
  const key = digestOf([tool.id, tenant ?? [id], onceValue(tool, scope)]);
  return { key, args: digestOf(scope.args), forMs: tool.card.once.forMs };
}

/** A call that was asked about because its twin's outcome was unknown still is, while its card would do so. */
function withUnknownRepeat(decision: Decision, call: RecordedCall, { risk, card }: Tool): Decision {
  const reason = call.reasons?.find(({ source }) => source === "unknown_repeat");
  if (!reason || risk !== "guarded" || card.once || decision.verdict === "deny") return decision;
  return { ...decision, verdict: "ask", reasons: [...decision.reasons, reason] };
}

function isJudgeable(rule: Rule, call: RecordedCall): boolean {
  const omitted = omittedHeads(call);
  return expressionsOfRule(rule).every((one) => !/\blookup\b/.test(String(one)) && !readsAny(one, omitted));
}
