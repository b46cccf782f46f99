export interface Tally {
  readonly passed: number;
  readonly judged: number;
}

const Z95 = 1.959964;

export const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);
export const mean = (values: readonly number[]): number => (values.length > 0 ? total(values) / values.length : 0);

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(Math.ceil(share * values.length) - 1, 0)] ?? 0;
}

/**
 * The mean of the cases' pass rates, with a 95% Wilson interval. Repeats of a case tend to agree, so they are not
 * counted as independent: the sample size is the effective one, between the number of cases and the number of trials.
 */
export function passRate(cases: readonly Tally[]): { rate: number; interval: [low: number, high: number] } | undefined {
  const judged = cases.filter((tally) => tally.judged > 0);
  if (judged.length === 0) return undefined;
  const rates = judged.map((tally) => tally.passed / tally.judged);
  const rate = mean(rates);
  const trials = total(judged.map((tally) => tally.judged));
  const spread = rate * (1 - rate);
  const varianceOfMean = mean(rates.map((each) => (each - rate) ** 2)) / rates.length;
  const size = spread === 0 ? judged.length : Math.min(Math.max(spread / varianceOfMean, judged.length), trials);
  const pull = Z95 ** 2 / size;
  const centre = (rate + pull / 2) / (1 + pull);
  const reach = (Z95 * Math.sqrt(spread / size + pull / (4 * size))) / (1 + pull);
  return { rate, interval: [Math.max(centre - reach, 0), Math.min(centre + reach, 1)] };
}

/** The two-sided sign test: how often so uneven a split would come about if neither run were better. */
export function signTest(better: number, worse: number): number {
  const changed = better + worse;
  let logChance = -changed * Math.LN2;
  let tail = 0;
  for (let count = 0; count <= Math.min(better, worse); count++) {
    tail += Math.exp(logChance);
    logChance += Math.log((changed - count) / (count + 1));
  }
  return Math.min(2 * tail, 1);
}
