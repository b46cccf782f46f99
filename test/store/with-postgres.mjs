// node with-postgres.mjs COMMAND...: runs the command with TOOLCARD_POSTGRES_URL naming a cluster that lasts as long.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startCluster } from "./cluster.mjs";

const [command, ...args] = process.argv.slice(2);
const cluster = await startCluster();
try {
  const child = spawn(command, args, { stdio: "inherit", env: { ...process.env, TOOLCARD_POSTGRES_URL: cluster.url } });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
  const [status] = await once(child, "exit");
  process.exitCode = status ?? 1;
} finally {
  await cluster.remove();
}
