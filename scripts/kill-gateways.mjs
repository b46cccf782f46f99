// Kills gateways under load, many times, and then checks the record against what the tool received.
//   node scripts/kill-gateways.mjs [--kills 1000] [--seed 1] [--postgres]
import { parseArgs } from "node:util";
import { startCluster } from "../test/store/cluster.mjs";
import { killUnderLoad } from "../test/store/faults/load.mjs";
import { Trial } from "../test/store/faults/trial.mjs";

const { values } = parseArgs({
  options: {
    kills: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    postgres: { type: "boolean", default: false },
  },
});
const [kills, seed] = [Number(values.kills), Number(values.seed)];
if (!(kills >= 1) || !Number.isInteger(seed)) throw new Error("--kills and --seed take whole numbers.");

const cluster = values.postgres ? await startCluster() : undefined;
const trial = await Trial.open(cluster?.url);
try {
  const onKill = (kill) => kill % 50 === 0 && console.error(`${kill} kills`);
  const outcomes = await killUnderLoad(trial, { kills, seed, onKill });
  const violations = await trial.violations();
  const admitted = await trial.admitted();
  const unknown = admitted.filter(({ status }) => status === "unknown").length;
  const { length: received } = trial.bank.received;
  console.log({ store: trial.location.kind, kills, seed, admitted: admitted.length, unknown, received, outcomes });
  console.log(violations.join("\n") || "No promise was broken.");
  process.exitCode = violations.length > 0 ? 1 : 0;
} finally {
  await trial.close();
  await cluster?.remove();
}
