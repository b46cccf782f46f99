import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { defer } from "./cleanup.js";

export interface Launch {
  readonly command: string;
  readonly args: string[];
  readonly cwd?: string;
  /** Added to the test's own environment. */
  readonly env?: Record<string, string>;
}

export interface Finished {
  /** Null if a signal ended it. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

const GRACE_MS = 5000;

/** A child process whose output is kept, and which is stopped when its test ends. */
export class Running {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves once it has exited and its output is complete. */
  readonly finished: Promise<Finished>;
  stdout = "";
  stderr = "";
  readonly #exited: Promise<unknown>;

  constructor({ command, args, cwd, env }: Launch) {
    const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
    this.child = child;
    child.stdout.setEncoding("utf8").on("data", (text) => {
      this.stdout += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    // A child may exit without reading its input; its status tells the story.
    child.stdin.on("error", () => {});
    child.on("error", (error) => {
      this.stderr += error.message;
    });
    this.finished = new Promise((resolve) =>
      child.on("close", (status) => resolve({ status, stdout: this.stdout, stderr: this.stderr })),
    );
    this.#exited = Promise.race([this.finished, new Promise((resolve) => child.on("exit", resolve))]);
    defer(() => this.stop());
  }

  /** The first match in its output. Fails, with what it printed, if it exits without one. */
  waitFor(pattern: RegExp, stream: "stdout" | "stderr" = "stderr"): Promise<RegExpExecArray> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        const match = pattern.exec(this[stream]);
        if (!match) return;
        this.child[stream].off("data", look);
        resolve(match);
      };
      this.child[stream].on("data", look);
      look();
      void this.finished.then(() => reject(new Error(`Exited without printing ${pattern}:\n${this.stderr}`)));
    });
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.kill(signal);
    const timer = setTimeout(() => this.child.kill("SIGKILL"), GRACE_MS);
    await this.#exited;
    clearTimeout(timer);
  }
}

/** Runs a command to its end, whatever its status. */
export function runToEnd(launch: Launch, input = ""): Promise<Finished> {
  const running = new Running(launch);
  running.child.stdin.end(input);
  return running.finished;
}

/** Runs a command that must succeed, and gives its stdout. */
export async function outputOf(launch: Launch): Promise<string> {
  const { status, stdout, stderr } = await runToEnd(launch);
  if (status !== 0) throw new Error(`${launch.command} ${launch.args.join(" ")} exited ${status}:\n${stdout}${stderr}`);
  return stdout;
}
