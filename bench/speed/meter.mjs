// What a process has used, from Linux's /proc. Its children, such as the server behind a gateway, are not counted.
import { readdirSync, readFileSync } from "node:fs";

/** Microseconds on a CPU, over all its threads. */
export function cpuOf(pid) {
  const threads = readdirSync(`/proc/${pid}/task`).map((id) =>
    readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8"),
  );
  return threads.reduce((sum, line) => sum + Number.parseInt(line, 10) / 1000, 0);
}

export function residentMegabytes(pid) {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

export function median(values) {
  return values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)];
}

/** Measures each contender in turn, round after round, so that the machine's moods fall on all alike. Gives the medians. */
export async function interleaved(contenders, rounds, measure) {
  const readings = new Map(contenders.map(({ name }) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const contender of contenders) readings.get(contender.name).push(await measure(contender));
  }
  return Object.fromEntries([...readings].map(([name, values]) => [name, median(values)]));
}

export async function load(call, count, atOnce) {
  let left = count;
  const worker = async () => {
    while (left-- > 0) await call();
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}
