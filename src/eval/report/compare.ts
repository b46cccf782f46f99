import { ConfigError } from "../../core/errors.js";
import type { Run } from "../run/run-file.js";
import { signTest } from "./statistics.js";
import { type Summary, summarise } from "./summary.js";

type Figures = Pick<Summary, "file" | "model" | "rate" | "tokens" | "latencyMs">;

/** Two runs, over the cases that both judged. */
export interface Comparison {
  readonly shared: number;
  readonly before: Figures;
  readonly after: Figures;
  readonly better: readonly string[];
  readonly worse: readonly string[];
  /** Of the sign test over the cases that changed. */
  readonly p: number;
}

export function checkComparable(before: Run, cases: readonly string[]): void {
  if (!before.header.cases.some((name) => cases.includes(name)))
    throw new ConfigError(
      `${before.file} has no case of the same name as one of these, so there is nothing to compare.`,
    );
}

export function compare(before: Run, after: Run): Comparison {
  const [was, now] = [ratesOf(before), ratesOf(after)];
  const shared = [...now.keys()].filter((name) => was.has(name));
  const change = (name: string): number => (now.get(name) ?? 0) - (was.get(name) ?? 0);
  const better = shared.filter((name) => change(name) > 0);
  const worse = shared.filter((name) => change(name) < 0);
  const figures = (run: Run): Figures => {
    const trials = run.trials.filter((trial) => was.has(trial.case) && now.has(trial.case));
    const { file, model, rate, tokens, latencyMs } = summarise({ ...run, trials });
    return { file, model, rate, tokens, latencyMs };
  };
  const p = signTest(better.length, worse.length);
  return { shared: shared.length, before: figures(before), after: figures(after), better, worse, p };
}

function ratesOf(run: Run): Map<string, number> {
  const judged = summarise(run).cases.filter((each) => each.judged > 0);
  return new Map(judged.map((each) => [each.name, each.passed / each.judged]));
}
