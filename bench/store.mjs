// What the store costs for each call, when it is small and when it holds a million calls that are all in one window.
//   node --expose-gc bench/store.mjs [--calls 1000000] [--postgres]
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { newCallId } from "../dist/core/ids.js";
import { openStore } from "../dist/store/open.js";
import { startCluster } from "../test/store/cluster.mjs";

const { values } = parseArgs({
  options: { calls: { type: "string", default: "1000000" }, postgres: { type: "boolean", default: false } },
});
const CALLS = Number(values.calls);
if (!(CALLS >= 1000) || !globalThis.gc) throw new Error("Run it with node --expose-gc, and at least 1000 --calls.");
const [AT_ONCE, ROUNDS, ROUND_CALLS] = [32, 7, 10_000];

const user = { id: "ana", roles: ["support"], tenant: "acme", claims: {} };
const limit = { id: "calls", pool: "calls", max: 1e9, perMs: 86_400_000, effect: "deny", observe: false };
const charges = [{ limit, bucket: '"ana"', amount: 1 }];
const digest = "5f".repeat(32);

async function call({ calls }, number) {
  const opening = {
    id: newCallId(),
    time: Date.now(),
    kind: "tool",
    user,
    route: "http",
    tool: "shop/echo",
    server: "shop",
    risk: "write",
    args: { text: "hello", number },
    config: digest,
    definition: digest,
    verdict: "allow",
  };
  const { permit } = await calls.admit({ opening, charges, asks: [] });
  await calls.settle(permit, { status: "completed", ms: 1, resultDigest: digest });
}

/** Microseconds of this process's CPU for each call. */
async function cost(store, count, atOnce = AT_ONCE) {
  const before = process.cpuUsage();
  let left = count;
  const caller = async () => {
    while (left-- > 0) await call(store, left);
  };
  await Promise.all(Array.from({ length: atOnce }, caller));
  const { user, system } = process.cpuUsage(before);
  return (user + system) / count;
}

function memory() {
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  return `heap ${(heapUsed / 2 ** 20).toFixed(1)} MiB, resident ${(rss / 2 ** 20).toFixed(0)} MiB`;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

const folder = mkdtempSync(join(tmpdir(), "toolcard-bench-"));
const cluster = values.postgres ? await startCluster({ fsync: true }) : undefined;
const open = (name) =>
  openStore(
    cluster ? { kind: "postgres", url: `${cluster.url}?schema=${name}` } : { kind: "sqlite", path: join(folder, name) },
  );

try {
  console.log(`${cluster ? "PostgreSQL" : "SQLite"}, Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);
  const large = await open("large");
  for (let fifth = 1; fifth <= 5; fifth++) {
    await cost(large, Math.ceil(CALLS / 5));
    console.log(`after ${(await large.usage())[0].used} calls in the window: ${memory()}`);
  }
  if (!cluster) console.log(`on disk: ${Math.round(statSync(join(folder, "large")).size / CALLS)} bytes a call`);

  const costs = { small: [], large: [], alone: [] };
  for (let round = 0; round < ROUNDS; round++) {
    const small = await open(`small${round}`);
    await cost(small, ROUND_CALLS / 2);
    costs.small.push(await cost(small, ROUND_CALLS));
    await small.close();
    costs.large.push(await cost(large, ROUND_CALLS));
    costs.alone.push(await cost(large, ROUND_CALLS / 10, 1));
  }
  const [small, big, alone] = Object.values(costs).map(median);
  console.log(`admit and settle with a limit, CPU for each call, median of ${ROUNDS} interleaved rounds:`);
  console.log(`  new store, ${AT_ONCE} at a time: ${small.toFixed(1)} µs`);
  console.log(`  large store, ${AT_ONCE} at a time: ${big.toFixed(1)} µs (${(big / small).toFixed(2)} times)`);
  console.log(`  large store, one at a time: ${alone.toFixed(1)} µs`);

  const before = process.cpuUsage();
  const { entries, breaks } = await large.record.verify();
  const { user, system } = process.cpuUsage(before);
  console.log(`verify: ${entries} entries, ${breaks.length} breaks, ${((user + system) / 1e6).toFixed(1)} s of CPU`);
  await large.close();
} finally {
  await cluster?.remove();
  rmSync(folder, { recursive: true, force: true });
}
