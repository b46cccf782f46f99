// What a recorded call says of its own decision and course.
import { CALL_READ_TOOL } from "../../catalog/search-mode.js";
import type { Verdict } from "../../core/card.js";
import type { Code } from "../../core/outcome.js";
import type { Tool } from "../../core/tool.js";
import type { RecordedCall } from "../../store/record.js";
import type { Span, Stake } from "./ledger.js";

/** The record lacks something that the other config needs. */
export class CannotJudge extends Error {}

const REFUSALS: readonly (Code | undefined)[] = [
  "denied",
  "rule_error",
  "limit",
  "conflict",
  "invalid_arguments",
  "unknown_tool",
];

/** A call's end is written a moment after its duration is taken. */
const WRITE_MS = 50;

/** Undefined for a call that something other than the config stopped: the kill switch, the lock file, a full disk. */
export function recordedVerdict(call: RecordedCall): Verdict | undefined {
  const { admitted, verdict, code, rule } = call;
  if (admitted) return verdict;
  // No card decided it: the model sent a write through the tool for reads.
  if (rule === CALL_READ_TOOL.name && verdict === undefined) return undefined;
  if (isRepeat(call)) return "allow";
  if (code === "approval_pending" || code === "approval_rejected") return "ask";
  return REFUSALS.includes(code) ? "deny" : undefined;
}

/** Whether the record holds the arguments as the rules saw them, and not as they were sent. */
export function wasChecked(call: RecordedCall): boolean {
  const { verdict, code, bound, rule } = call;
  return (
    [verdict, bound, rule].some((sign) => sign !== undefined) ||
    isRepeat(call) ||
    code === "conflict" ||
    code === "denied"
  );
}

/** Whether `once` answered it. */
export function isRepeat(call: RecordedCall): boolean {
  return call.repeats !== undefined || repeatsPausedCall(call);
}

/** It was told of the approval that another call's step waits for. No card asked, so it has no verdict. */
export function repeatsPausedCall({ admitted, verdict, code }: RecordedCall): boolean {
  return !admitted && verdict === undefined && code === "approval_pending";
}

export function spanOf({ time, ms = 0 }: RecordedCall): Span {
  return { start: time, end: time + ms + WRITE_MS };
}

/** How the call would have ended under this tool's card. One that never ran is taken to succeed. */
export function courseOf(call: RecordedCall, { card }: Tool): Pick<Stake, "free" | "unsettled"> {
  const { admitted, status, code, freed, settledBy } = call;
  if (!admitted) return { unsettled: false };
  if (typeof settledBy === "object" || status === "unknown" || status === "running" || status === "pending")
    return { unsettled: true };
  if (freed && status === "failed" && code !== "tool_error") return { free: "all", unsettled: false };
  return { free: card.atomic && (freed || code === "tool_error") ? "effects" : undefined, unsettled: false };
}
