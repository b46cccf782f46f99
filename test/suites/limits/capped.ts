// Workspaces with a capped heap, and inputs of an exact size. The cap on time is the test's own timeout.
import { expect } from "vitest";
import { Workspace } from "../../support/workspace.js";

export const MIB = 2 ** 20;

export function capped(config?: object | string): Workspace {
  const space = new Workspace(config);
  Object.assign(space.env, { NODE_OPTIONS: "--max-old-space-size=512", HOME: space.folder });
  return space;
}

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
export const nested = (levels: number): string => "[".repeat(levels) + "]".repeat(levels);
/** A list that is `values` values, itself among them. */
export const listOf = (values: number, item = "{}"): string => `[${`${item},`.repeat(values - 2)}${item}]`;
/** Exactly `bytes` of ASCII, with as many of `unit` as fit. */
export const filled = (bytes: number, start: string, unit: string, end = ""): string =>
  (start + unit.repeat(Math.floor((bytes - start.length - end.length) / unit.length))).padEnd(bytes - end.length) + end;

/** A limit, its value, what is said to an input of a size, and what must be said at the limit and one past it. */
export type Limit = [name: string, value: number, attempt: (size: number) => Promise<string>, at: RegExp, past: RegExp];

export async function expectLimit(...[, value, attempt, at, past]: Limit): Promise<void> {
  // Past it first, so that a process which serves both is seen to outlive the refusal.
  expect((await attempt(value + 1)).slice(0, 5000)).toMatch(past);
  expect((await attempt(value)).slice(0, 5000)).toMatch(at);
}
