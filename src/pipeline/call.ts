import { RuleError } from "../core/errors.js";
import type { Outcome } from "../core/outcome.js";
import type { Request } from "../core/request.js";
import type { Admitted } from "../store/store.js";
import { admissionOf, LookupWouldAsk } from "./admission.js";
import { stopCall } from "./conclude.js";
import { beginCall, type Call, type CheckedCall, type DecidedCall } from "./context.js";
import { holdLookups } from "./holds.js";
import { check, judge } from "./judge.js";
import { type PlannedLookup, planLookups } from "./lookups.js";
import { answerRepeat, type OnceKey, onceKeyOf } from "./once.js";
import type { Parts } from "./parts.js";
import { renew } from "./renew.js";
import { openState } from "./request-state.js";
import { resume, run } from "./run.js";
import { seekYes, takeFormAnswer, Waiting } from "./seek-yes.js";
import { standIn } from "./stand-in.js";
import { hasSteps, holdSteps, resumeSteps, runSteps } from "./steps/run-steps.js";
import * as stops from "./stops.js";
import { Stop } from "./stops.js";
import { detachAdmitted, mayBecomeTask, runAsTask } from "./tasks/run-as-task.js";
import { isCallTool, unwrapCall } from "./unwrap-call.js";

/** Every `tools/call`, by any route. Never rejects. */
export async function callTool(request: Request, parts: Parts): Promise<Outcome> {
  const name = typeof request.params.name === "string" ? request.params.name : "";
  const tool = await parts.directory.toolNamed(request.user, name);
  const { refusal } = request;
  if (tool && !refusal) {
    const named = beginCall("tool", tool, request, parts);
    const call = isCallTool(tool) ? await unwrapCall(named) : named;
    if ("status" in call) return call;
    if (parts.stopping.cancelled && request.params.requestState === undefined) return stopCall(call, stops.STOPPING);
    return mayBecomeTask(call) ? runAsTask(call, takeRoad) : takeRoad(call);
  }
  const unseen = parts.directory.anyToolNamed(name) ?? standIn(name.slice(0, 200));
  const stop = refusal ? new Stop("refused", refusal.code, refusal.message) : stops.unknownName("tool", name);
  return stopCall(beginCall("tool", unseen, request, parts), stop);
}

/** The road of a call whose tool is found: check → answer a repeat → look up → decide → admit → run → settle. */
export async function takeRoad(unchecked: Call, hasAsked = false): Promise<Outcome> {
  let call = unchecked;
  let leaveSteps: (() => Promise<void>) | undefined;
  try {
    const passed = await check(call);
    if (passed instanceof Stop) return await stopCall(call, passed);
    let checked = passed;
    call = checked;

    const state = call.request.params.requestState;
    if (state !== undefined) {
      const pointer = await openState(checked, state);
      if (!pointer) return await stopCall(call, stops.invalidState("was altered, or belongs to another call"));
      if ("round" in pointer) return await resume(checked, pointer);
      const stop = await takeFormAnswer(checked, pointer.approval);
      if (stop) return await stopCall(call, stop);
    }

    if (hasSteps(call)) {
      const turn = await holdSteps(checked);
      if (turn instanceof Stop) return await stopCall(call, turn);
      leaveSteps = turn;
      const resumed = await resumeSteps(checked, takeRoad);
      if (resumed) return resumed;
    }

    const once = onceKeyOf(checked);
    if (once instanceof Stop) return await stopCall(call, once);

    // After any wait, for a yes or for another call's key, the call is judged again from here.
    for (let mayAsk = state === undefined && !hasAsked; ; ) {
      const repeated = once && (await answerRepeat(checked, once));
      if (repeated) return repeated;
      const attempt = await (hasLookups(call) ? attemptInTurn(checked, once) : attemptCall(checked, once, []));
      const outcome = attempt instanceof Waiting ? await seekYes(attempt, mayAsk) : attempt;
      if (outcome) return outcome;
      if (!attempt) continue;
      mayAsk = false;
      const renewed = await renew(checked);
      if (renewed instanceof Stop) return await stopCall(call, renewed);
      call = renewed;
      if (renewed.args === undefined) break;
      checked = renewed as CheckedCall;
    }
  } catch (error) {
    return stopCall(call, stopForError(call, error));
  } finally {
    if (leaveSteps) await leaveSteps();
  }
  // The config changed while the call waited.
  return takeRoad(call, true);
}

/** An outcome, a wait for a yes, or undefined where another call turned out to have the key. */
type Attempt = Outcome | Waiting | undefined;

async function attemptInTurn(call: CheckedCall, once: OnceKey | undefined): Promise<Attempt> {
  const lookups = await planLookups(call);
  if (await call.parts.store.switches.isDisabled(call.tool.id)) return stopCall(call, stops.disabled(call));
  if (lookups instanceof Stop) return stopCall(call, lookups);
  const release = await holdLookups(call, lookups);
  if (release instanceof Stop) return stopCall(call, release);
  let attempt: Attempt;
  try {
    // The call that had the turn before may have been this one's twin.
    if (once && (await call.parts.store.calls.claimant(once.key))) return undefined;
    const held = [...(call.held ?? []), ...lookups.map(({ holdKey }) => holdKey)];
    attempt = await attemptCall({ ...call, held }, once, lookups);
    return attempt;
  } finally {
    await release?.(attempt instanceof Waiting ? undefined : attempt);
  }
}

async function attemptCall(
  checked: CheckedCall,
  once: OnceKey | undefined,
  lookups: PlannedLookup[],
): Promise<Attempt> {
  const call = await judge(checked, lookups, takeRoad);
  if (call instanceof Stop) return stopCall(checked, call);
  if (call.decision.verdict === "deny") return stopCall(call, stops.denied(call.decision));
  if (call.request.caller.cancellation.cancelled) return stopCall(call, stops.CANCELLED);
  const admission = admissionOf(call, once);
  const admitted = await call.parts.store.calls.admit(admission);
  if (admitted.kind !== "admitted") return notAdmitted(call, admitted);
  if (call.tool.card.background && call.request.caller.task) {
    const unstored = await detachAdmitted(call, admitted.permit);
    if (unstored) return unstored;
  }
  if (hasSteps(call)) return runSteps(call, admitted.permit, takeRoad);
  // Responses that came with our state answered our own form, and are not the tool's to see.
  const { requestState, inputResponses } = call.request.params;
  return run(call, admitted.permit, admission.opening, requestState === undefined ? { inputResponses } : {});
}

function notAdmitted(call: DecidedCall, answer: Exclude<Admitted, { kind: "admitted" }>): Promise<Outcome> | Attempt {
  switch (answer.kind) {
    case "disabled":
      return stopCall(call, stops.disabled(call));
    case "claimed":
      return undefined;
    case "limit":
      return stopCall(decidedAs(call, "deny"), stops.overLimit(answer, call.parts.now()));
    case "rejected":
      return stopCall(decidedAs(call, "ask", answer.approval.reasons), stops.rejected(answer.approval));
    case "pending":
      return new Waiting(decidedAs(call, "ask", answer.approval.reasons), answer.approval, answer.isNew);
  }
}

/** The card's decision with what the store has added to it, for the record. */
function decidedAs(
  call: DecidedCall,
  verdict: "ask" | "deny",
  reasons: DecidedCall["decision"]["reasons"] = [],
): DecidedCall {
  return { ...call, decision: { ...call.decision, verdict, reasons } };
}

function hasLookups({ tool }: Call): boolean {
  return Object.keys(tool.card.lookup).length > 0;
}

function stopForError(call: Call, error: unknown): Stop {
  if (error instanceof LookupWouldAsk)
    return new Stop("refused", "denied", "It needs a yes, which a lookup cannot ask for.");
  if (error instanceof RuleError) return stops.ruleError(error.message);
  return stops.faulted(call, error);
}
