import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { openTrial } from "./faults/kills.js";

test("while the store is locked, a gateway sends no call, says why and is not ready; then it recovers", async () => {
  const trial = await openTrial();
  const gateway = await trial.start();
  const pay = (id: number) => trial.call(gateway, "pay", { id, account: 1, amount: 1 });
  await pay(1);
  const lock = new Sqlite(join(trial.folder, "store.db")).exec("begin immediate");
  const [refusal, ready] = await Promise.all([pay(2), gateway.ready()]);
  lock.close();
  expect(refusal).toMatchObject({
    status: "refused",
    code: "store_unavailable",
    text: expect.stringMatching(/locked/),
  });
  expect([ready, trial.bank.received.length]).toEqual([false, 1]);
  expect([(await pay(2)).status, await gateway.ready()]).toEqual(["completed", true]);
  expect(await trial.violations()).toEqual([]);
});
