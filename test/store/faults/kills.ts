import { expect, test } from "vitest";
import { POINTS } from "../../../src/store/calls/points.js";
import { defer } from "../../support/cleanup.js";
import { killUnderLoad } from "./load.mjs";
import { Trial } from "./trial.mjs";

export async function openTrial(url?: string): Promise<Trial> {
  const trial = await Trial.open(url);
  defer(() => trial.close());
  return trial;
}

type Point = (typeof POINTS)[number] | "at-the-tool";

/** What the record has after the death, how often the tool has the call then, and what its repeat is told. */
const AFTER: Record<Point, [recorded: string[], received: number, repeat: string]> = {
  "before-admission": [[], 0, "completed"],
  "admission-written": [[], 0, "completed"],
  "admission-committed": [["unknown"], 0, "unknown"],
  "at-the-tool": [["unknown"], 1, "unknown"],
  "before-settlement": [["unknown"], 1, "unknown"],
  "settlement-written": [["unknown"], 1, "unknown"],
  "settlement-committed": [["completed"], 1, "completed"],
};

/** `newUrl` gives the URL of a new PostgreSQL store, or nothing for SQLite. */
export function killTests(newUrl: () => string | undefined): void {
  test("a gateway that is killed at any point of a call loses no record and repeats no call", async () => {
    const trial = await openTrial(newUrl());
    const survivor = await trial.start();
    const found: Record<string, unknown> = {};
    for (const id of [...POINTS, "at-the-tool"]) {
      const victim = await trial.start(`${id}:1`);
      trial.bank.onCall = async () => void (id === "at-the-tool" && (await victim.kill()));
      const args = { id, account: id, amount: 60 };
      const received = () => trial.bank.received.filter((call) => call.args.id === id).length;
      expect(await trial.call(victim, "pay", args)).toEqual({ status: "no answer" });
      await victim.exited;
      const recorded = (await trial.admitted()).filter((call) => call.args.id === id).map((call) => call.status);
      found[id] = [recorded, received(), (await trial.call(survivor, "pay", args)).status];
      // Whether it ran or only may have, its 60 counts.
      expect(await trial.call(survivor, "pay", { ...args, id: `${id} again` })).toMatchObject({ code: "limit" });
    }
    expect(found).toEqual(AFTER);
    expect(await trial.violations()).toEqual([]);
  }, 180_000);

  test("gateways that are killed at random under load break no promise", async () => {
    const trial = await openTrial(newUrl());
    const outcomes = await killUnderLoad(trial, { kills: 4, seed: 7 });
    expect(outcomes["no answer"]).toBeGreaterThan(0);
    expect(await trial.violations()).toEqual([]);

    const stray = { tool: "bank/pay", args: { id: "stray", account: "stray", amount: 60 } };
    trial.bank.received.push(stray, stray);
    expect((await trial.violations()).join(" ")).toMatch(/not in the record.*received twice.*was passed/);
  }, 180_000);
}
