import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";

/** Keeps the last line that it was sent. Its input ends only when this process has died, and so has the servers'. */
const SCRIPT = `
while read -r line; do targets=$line; done
for signal in TERM KILL; do sleep 0.1; kill -s $signal -- $targets; done`;

let warden: { readonly shell: ChildProcess; readonly gone: Promise<unknown> } | undefined;

/** Has a shell end these processes (groups, if negative) should this process be killed before it can. */
export function entrust(targets: readonly number[]): void {
  if (process.platform === "win32") return;
  warden ??= startWarden();
  warden.shell.stdin?.write(`${targets.join(" ")}\n`);
}

/** Resolves once the shell has ended, having killed nothing. */
export async function dismissWarden(): Promise<void> {
  const dismissed = warden;
  warden = undefined;
  if (dismissed?.shell.pid === undefined) return;
  dismissed.shell.ref();
  dismissed.shell.kill("SIGKILL");
  await dismissed.gone;
}

/** In a group of its own, since a host may kill the gateway's whole group. Servers run without it if it cannot start. */
function startWarden(): NonNullable<typeof warden> {
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "toolcard-warden"], {
    cwd: "/",
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.unref();
  (shell.stdin as Socket | null)?.on("error", () => {}).unref();
  return { shell, gone: new Promise((resolve) => shell.on("error", resolve).on("exit", resolve)) };
}
