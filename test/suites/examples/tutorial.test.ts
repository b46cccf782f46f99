import { expect, test } from "vitest";
import { codeBlocks } from "../../support/docs.js";
import { runToEnd } from "../../support/processes.js";
import { CHECKOUT, Workspace } from "../../support/workspace.js";

const DIVIDER = "=== next step ===";

/** An `sh` block is one step that prints nothing. A `console` block has a step for each `$`, with what it prints. */
const steps = codeBlocks("tutorial.md").flatMap(({ language, code }) =>
  language === "sh"
    ? [{ command: code, prints: "" }]
    : Array.from(code.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm), ([, command, prints]) => ({ command, prints })),
);

/** In the tutorial, … stands for any text. */
function patternOf(prints: string): RegExp {
  const parts = prints.trim().split("…");
  return new RegExp(`^${parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(".*")}$`, "s");
}

test("the tutorial's commands, run in one shell, print what it says", { timeout: 180_000 }, async () => {
  const script = ["exec 2>&1", ...steps.flatMap(({ command }) => [command, `echo "${DIVIDER}"`])].join("\n");
  const env = { TMPDIR: new Workspace().folder, NO_COLOR: "1" };
  const printed = (await runToEnd({ command: "bash", args: ["-c", script], cwd: CHECKOUT, env })).stdout.split(DIVIDER);

  expect(steps.length).toBeGreaterThan(10);
  for (const [n, { command, prints }] of steps.entries())
    expect.soft(printed[n].trim(), command).toMatch(patternOf(prints));
});
