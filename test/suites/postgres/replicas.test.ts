import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "../../store/cluster.mjs";
import { Load, seeded } from "../../store/faults/load.mjs";
import { CLI, type Replica } from "../../store/faults/replica.mjs";
import { MOST_PAID, Trial } from "../../store/faults/trial.mjs";
import { times } from "../../store/site.js";
import { outputOf } from "../../support/processes.js";

// Three gateways that start together on an empty database. The cluster is this file's own, since it gets stopped.
let cluster: Awaited<ReturnType<typeof startCluster>>;
let trial: Trial;
let replicas: Replica[];

beforeAll(async () => {
  cluster = await startCluster();
  trial = await Trial.open(cluster.url);
  replicas = await times(3, () => trial.start());
}, 180_000);

afterAll(async () => {
  await trial?.close();
  await cluster?.remove();
});

const receivedFor = (account: string) => trial.bank.received.filter(({ args }) => args.account === account);
const readiness = () => Promise.all(replicas.map((replica) => replica.ready()));

test("an approval that is asked on one replica, granted elsewhere and raced for on the others runs once", async () => {
  const args = { id: "approved", account: "approved" };
  const { approval } = await trial.call(replicas[0], "wire", args);
  expect(await trial.call(replicas[1], "wire", args)).toMatchObject({ status: "pending", approval });
  await outputOf({ command: process.execPath, args: [CLI, "approve", approval], cwd: trial.folder });
  const outcomes = await times(8, (at) => trial.call(replicas[1 + (at % 2)], "wire", args));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["completed", ...Array(7).fill("pending")]);
  expect(receivedFor("approved")).toHaveLength(1);
});

test("a shared limit holds under a race", async () => {
  const pay = (at: number) => trial.call(replicas[at % 3], "pay", { id: `race ${at}`, account: "race", amount: 7 });
  const refused = (await times(60, pay)).filter(({ code }) => code === "limit");
  const fitting = Math.floor(MOST_PAID / 7);
  expect([receivedFor("race").length, refused.length]).toEqual([fitting, 60 - fitting]);
});

test("one key on every replica at once runs once, and all get its answer", async () => {
  const outcomes = await times(9, (at) =>
    trial.call(replicas[at % 3], "pay", { id: "one", account: "one", amount: 1 }),
  );
  expect(outcomes).toMatchObject(Array(9).fill({ status: "completed", text: "done" }));
  expect(receivedFor("one")).toHaveLength(1);
});

test("with the database down, calls are refused and readiness fails, and both recover by themselves", async () => {
  const note = (at: number) => trial.call(replicas[at], "note", { id: `down ${at}`, account: "down" });
  // The database stops while the tool has this call, whose ending must then wait for it.
  trial.bank.onCall = () => cluster.stop();
  expect(await trial.call(replicas[0], "pay", { id: "mid", account: "mid", amount: 1 })).toMatchObject({
    text: "done",
  });
  trial.bank.onCall = async () => {};
  expect(await times(3, note)).toMatchObject(Array(3).fill({ status: "refused", code: "store_unavailable" }));
  expect([await readiness(), receivedFor("down")]).toEqual([[false, false, false], []]);

  await cluster.start();
  await expect.poll(readiness).toEqual([true, true, true]);
  expect(await times(3, note)).toMatchObject(Array(3).fill({ status: "completed" }));
  await expect.poll(() => trial.violations()).toEqual([]);
});

const random = seeded(3);
let load: Load;

/** Runs `fault` with calls before, during and after it. */
async function underLoad(fault: () => Promise<unknown>): Promise<void> {
  load ??= new Load(trial, random);
  let over = false;
  const running = load.run(
    () => replicas[random(replicas.length)],
    () => over,
  );
  const moreCalls = (count = trial.bank.received.length + 40) =>
    expect.poll(() => trial.bank.received.length, { timeout: 60_000 }).toBeGreaterThan(count);
  try {
    await moreCalls();
    await fault();
    await moreCalls();
  } finally {
    over = true;
    await running;
  }
}

test("a crash of the database under load loses no record and repeats no call", async () => {
  await underLoad(() => cluster.stop("immediate").then(cluster.start));
  expect(load.outcomes.store_unavailable).toBeGreaterThan(0);
  await expect.poll(() => trial.violations()).toEqual([]);
}, 180_000);

test("killing a replica under load loses no record and repeats no call", async () => {
  await underLoad(() => replicas[0].kill());
  expect(load.outcomes["no answer"]).toBeGreaterThan(0);
  expect(await trial.violations()).toEqual([]);
}, 180_000);
