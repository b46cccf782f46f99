import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

export interface ProcessMark {
  /** The same for processes that see each other's pids: one boot of one kernel, in one namespace. */
  readonly machine: string;
  readonly pid: number;
  /** When it started, in the kernel's ticks, which tells it from a later process with its pid. Empty without /proc. */
  readonly started: string;
}

let own: ProcessMark | undefined;

export function thisProcess(): ProcessMark {
  own ??= markFromProc() ?? { machine: `host ${hostname()}`, pid: process.pid, started: "" };
  return own;
}

/** Undefined if this process cannot tell, and the lease has to. */
export function isRunning({ machine, pid, started }: ProcessMark): boolean | undefined {
  if (machine !== thisProcess().machine) return undefined;
  // Containers can share a host's name without sharing its pids.
  if (started === "" && process.platform === "linux") return undefined;
  const stat = started === "" ? undefined : statOf(pid);
  if (stat) return stat.started === started && stat.state !== "Z" && stat.state !== "X";
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") return false;
  }
  // Something has the pid, but it may be a later process.
  return undefined;
}

function markFromProc(): ProcessMark | undefined {
  try {
    const { pid } = process;
    const stat = statOf(pid);
    // A /proc that was mounted in another namespace speaks of other pids.
    if (!stat || readlinkSync("/proc/self") !== String(pid)) return undefined;
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    return { machine: `${boot} ${readlinkSync("/proc/self/ns/pid")}`, pid, started: stat.started };
  } catch {
    return undefined;
  }
}

function statOf(pid: number): { state: string; started: string } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The command's name comes first, in brackets, and may hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { state: fields[0] ?? "", started: fields[19] ?? "" };
  } catch {
    return undefined;
  }
}
