import { constants } from "node:os";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface SignalWatch {
  /** Resolves at the first signal, to the exit status that a shell would report for it. */
  readonly caught: Promise<number>;
  /** Lets signals end the process again. */
  release(): void;
}

/** Holds back the signals that would end the process, so that its servers can be ended first. */
export function watchSignals(): SignalWatch {
  let listener: (signal: (typeof ENDING_SIGNALS)[number]) => void;
  const caught = new Promise<number>((resolve) => {
    listener = (signal) => resolve(128 + constants.signals[signal]);
    for (const signal of ENDING_SIGNALS) process.on(signal, listener);
  });
  return {
    caught,
    release(): void {
      for (const signal of ENDING_SIGNALS) process.off(signal, listener);
    },
  };
}
