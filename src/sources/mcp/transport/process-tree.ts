import { type ChildProcess, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** How long a server gets after end of input, and again after SIGTERM. A host may give the gateway only 500 ms. */
const GRACE_MS = 100;

const living = new Set<ProcessTree>();

function killAll(): void {
  for (const tree of living) tree.signal("SIGKILL");
}

/** A server's process and its descendants. None outlives the server, or this process. */
export class ProcessTree {
  /** Descendants, which may have left the process group. */
  private readonly descendants = new Set<number>();
  private readonly exited: Promise<void>;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly child: ChildProcess,
    private readonly pid: number,
  ) {
    if (living.size === 0) process.on("exit", killAll);
    living.add(this);
    this.exited = new Promise((resolve) => {
      child.once("exit", () => {
        clearTimeout(this.timer);
        this.signal("SIGKILL");
        living.delete(this);
        if (living.size === 0) process.off("exit", killAll);
        resolve();
      });
    });
  }

  /** End of input, then SIGTERM, then SIGKILL. */
  async end(): Promise<void> {
    if (living.has(this) && !this.timer) {
      this.noteDescendants(this.pid);
      this.child.stdin?.end();
      this.timer = setTimeout(() => {
        this.signal("SIGTERM");
        this.timer = setTimeout(() => this.signal("SIGKILL"), GRACE_MS);
      }, GRACE_MS);
    }
    await this.exited;
  }

  signal(signal: NodeJS.Signals): void {
    const running = this.child.exitCode === null && this.child.signalCode === null;
    if (process.platform === "win32") {
      if (running) spawnSync("taskkill", ["/pid", String(this.pid), "/t", "/f"], { windowsHide: true });
      return;
    }
    if (running) this.noteDescendants(this.pid);
    for (const target of [-this.pid, ...this.descendants]) {
      try {
        process.kill(target, signal);
      } catch {
        this.descendants.delete(target);
      }
    }
  }

  private noteDescendants(pid: number): void {
    for (const child of childrenOf(pid)) {
      this.descendants.add(child);
      this.noteDescendants(child);
    }
  }
}

/** Only Linux tells this cheaply. Elsewhere the process group has to do. */
function childrenOf(pid: number): number[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((id) =>
      readFileSync(`/proc/${pid}/task/${id}/children`, "utf8"),
    );
    return lists.join(" ").match(/\d+/g)?.map(Number) ?? [];
  } catch {
    return [];
  }
}
