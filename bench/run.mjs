// npm run bench -- [MEASURE...] [--no-peers] [--data FOLDER] [--chart FILE]. docs/speed.md has the method.
// Exits with 1 if a target is missed.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { cpus, homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const PEERS = ["supergateway@4.0.0", "mcp-proxy@6.7.19", "mcp-hub@4.2.1"];
const COMPARED = ["cpu", "latency", "large"];
const USUAL = [...COMPARED, "start", "scale", "search"];
const ALL = [...USUAL, "million", "replicas"];
const LOOPBACK_ONLY = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    "no-peers": { type: "boolean" },
    data: { type: "string", default: here("../../shared/data") },
    chart: { type: "string" },
  },
});
const chosen = positionals.includes("all") ? ALL : positionals.length > 0 ? positionals : USUAL;
if (process.platform !== "linux" || !chosen.every((name) => ALL.includes(name))) {
  console.error(`The benchmark needs Linux. Its measures are ${ALL.join(", ")}, or "all".`);
  process.exit(2);
}

/** Two of the peers listen on every address and one fetches a marketplace, so they run only in a namespace with no network. */
function installedPeers() {
  if (spawnSync("unshare", [...LOOPBACK_ONLY, "true"]).status !== 0) {
    console.log("The peers are left out: they need a network namespace, from unshare and ip.");
    return undefined;
  }
  const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "toolcard", "peers");
  mkdirSync(folder, { recursive: true });
  execFileSync("npm", [
    "install",
    "--prefix",
    folder,
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--silent",
    ...PEERS,
  ]);
  return folder;
}

function commandFor(name, peers) {
  if (name === "search") return [process.execPath, here("search.mjs"), values.data];
  const command = [process.execPath, here("speed/run.mjs"), name, ...(values.chart ? ["--chart", values.chart] : [])];
  return peers && COMPARED.includes(name) ? ["unshare", ...LOOPBACK_ONLY, ...command, "--peers", peers] : command;
}

console.log(`Node ${process.version} on ${cpus().length} × ${cpus()[0].model}`);
const peers = !values["no-peers"] && chosen.some((name) => COMPARED.includes(name)) && installedPeers();
for (const name of chosen) {
  const [command, ...args] = commandFor(name, peers);
  if (name === "search" && !existsSync(values.data))
    console.log("\nSearch is left out: name its sets' folder with --data.");
  else if (spawnSync(command, args, { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
