import { afterAll, onTestFinished } from "vitest";

const atEndOfFile: (() => unknown)[] = [];

afterAll(async () => {
  for (const step of atEndOfFile.reverse()) await step();
});

/** Runs `step` when the current test ends or, outside a test, when the file does. Last in, first out. */
export function defer(step: () => unknown): void {
  try {
    onTestFinished(async () => void (await step()));
  } catch {
    atEndOfFile.push(step);
  }
}
