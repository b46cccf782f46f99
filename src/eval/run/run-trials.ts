import { ProviderError } from "../model/failures.js";
import type { Model } from "../model/model.js";
import { type Runnable, type Trial, TrialError } from "../trial.js";
import { appendTrial, type Run } from "./run-file.js";

export interface Progress {
  readonly trial: Trial;
  readonly done: number;
  readonly total: number;
}

export interface Running {
  readonly concurrency: number;
  readonly signal: AbortSignal;
  readonly onTrial?: (progress: Progress) => void;
}

/** Runs the trials that a run lacks, or that ended in an error, and saves each as it ends. */
export async function runTrials(run: Run, cases: readonly Runnable[], model: Model, running: Running): Promise<void> {
  const judged = new Set(
    run.trials.filter(({ verdict }) => verdict !== "error").map((trial) => `${trial.repeat}:${trial.case}`),
  );
  // Every case is tried once before any is repeated, so that a run cut short still covers the suite.
  const due = Array.from({ length: run.header.repeats }, (_, repeat) => cases.map((runnable) => ({ runnable, repeat })))
    .flat()
    .filter(({ runnable, repeat }) => !judged.has(`${repeat}:${runnable.name}`));
  const total = judged.size + due.length;
  const queue = due.values();
  const halt = new AbortController();
  const signal = AbortSignal.any([running.signal, halt.signal]);
  let done = judged.size;

  async function tryOnce(runnable: Runnable, repeat: number): Promise<Trial | undefined> {
    const cost = { inputTokens: 0, outputTokens: 0, ms: 0 };
    const which = { case: runnable.name, repeat };
    const { prompt } = runnable;
    try {
      const { miss, ...seen } = await runnable.attempt(model, cost, signal);
      return signal.aborted
        ? undefined
        : { ...which, verdict: miss ? "miss" : "pass", ...miss, prompt, ...seen, ...cost };
    } catch (error) {
      if (signal.aborted) return undefined;
      const isKnown = error instanceof ProviderError || error instanceof TrialError;
      if (!isKnown || (error instanceof ProviderError && error.advice.fatal)) halt.abort();
      if (!isKnown) throw error;
      return { ...which, verdict: "error", reason: error.message, prompt, calls: [], answer: "", ...cost };
    }
  }

  async function work(): Promise<void> {
    for (const { runnable, repeat } of queue) {
      const trial = signal.aborted ? undefined : await tryOnce(runnable, repeat);
      if (!trial) return;
      appendTrial(run.file, trial);
      running.onTrial?.({ trial, done: ++done, total });
    }
  }

  // Settled first, so that every trial has closed its servers before a fault ends the command.
  const ends = await Promise.allSettled(Array.from({ length: Math.min(running.concurrency, due.length) }, work));
  for (const end of ends) if (end.status === "rejected") throw end.reason;
}
