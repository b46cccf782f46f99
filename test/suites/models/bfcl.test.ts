import { join } from "node:path";
import { expect, test } from "vitest";
import { typeOf } from "../../../src/eval/bfcl/python-values.js";
import { readBfcl } from "../../../src/eval/bfcl/read.js";
import { type ExpectedCall, scoreBfcl } from "../../../src/eval/bfcl/score.js";

const folder = join(process.env.TOOLCARD_DATA ?? "../shared/data", "bfcl");

/** The first accepted value, with each dict's own lists of options chosen from in the same way. */
function chosen(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(chosen);
  if (typeOf(value) !== "dict") return value;
  const given = Object.entries(value as object).map(([key, options]) => [
    key,
    [options].flat().find((option) => option !== ""),
  ]);
  return Object.fromEntries(
    given.filter(([, option]) => option !== undefined).map(([key, option]) => [key, chosen(option)]),
  );
}

test.each(["simple_python", "multiple", "parallel", "parallel_multiple"])(
  "%s: its own answers pass, and fail with a parameter or a call more",
  (category) => {
    const cases = readBfcl(join(folder, `BFCL_v4_${category}.json`));
    const failed = cases.flatMap(({ id, truth }) => {
      const calls = (truth as ExpectedCall[]).map(({ function: { name, parameters }, accepted }) => {
        // One answer lists an optional parameter that its function does not have.
        const declared = Object.entries(accepted).filter(([key]) => key in parameters.properties);
        return { tool: name, args: chosen(Object.fromEntries(declared)) as object };
      });
      expect(scoreBfcl(truth, [...calls, ...calls])).toBeDefined();
      expect(
        scoreBfcl(
          truth,
          calls.map(({ tool, args }) => ({ tool, args: { ...args, unheard_of: 1 } })),
        ),
      ).toBeDefined();
      const miss = scoreBfcl(truth, calls);
      return miss ? [`${id}: ${miss.reason}`] : [];
    });
    expect(cases.length).toBeGreaterThan(50);
    expect(failed).toEqual([]);
  },
);
