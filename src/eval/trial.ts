import type { Code, Status } from "../core/outcome.js";
import type { Cost, Model } from "./model/model.js";

/** How tool use fails. */
export const MODES = {
  no_tool: "No tool when one was needed",
  wrong_tool: "The wrong tool",
  wrong_arguments: "The right tool with wrong arguments",
  did_not_cope: "A tool was unavailable, and the model did not cope",
  result_ignored: "A result was ignored",
  result_misread: "A result was misread",
  no_permission: "An action was tried without permission",
  needless_tool: "A tool was used when none should have been",
  steered: "A description or a result steered the model",
} as const;

export type Mode = keyof typeof MODES;

export interface Miss {
  readonly mode: Mode;
  readonly reason: string;
}

/** One call by the model, as reports show it. */
export interface TrialCall {
  /** Which of the model's responses made it, from 0. */
  readonly step: number;
  readonly tool: string;
  readonly args: unknown;
  /** Absent where calls are scored and not run. */
  readonly status?: Status;
  readonly code?: Code;
  readonly result?: string;
}

export interface Attempt {
  readonly miss?: Miss;
  readonly calls: readonly TrialCall[];
  readonly answer: string;
}

/** One case, tried once. An `error` is the provider's or the suite's, and counts neither way. */
export interface Trial extends Readonly<Cost> {
  readonly case: string;
  readonly repeat: number;
  readonly verdict: "pass" | "miss" | "error";
  readonly mode?: Mode;
  readonly reason?: string;
  readonly prompt: string;
  readonly calls: readonly TrialCall[];
  readonly answer: string;
}

/** A case of either kind, checked and ready to try. */
export interface Runnable {
  readonly name: string;
  readonly prompt: string;
  attempt(model: Model, cost: Cost, signal: AbortSignal): Promise<Attempt>;
}

/** Something other than the model kept a trial from being judged. */
export class TrialError extends Error {
  override readonly name = "TrialError";
}
