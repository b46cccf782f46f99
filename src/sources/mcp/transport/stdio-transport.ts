import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { StdioTransport as StdioSettings } from "../../../core/settings.js";
import { within } from "../../../core/waiting.js";
import { LineReader } from "../../../wire/lines.js";
import type { Server } from "../server.js";
import { ProcessTree } from "./process-tree.js";
import { readInTurns } from "./read-in-turns.js";
import { spawnServer, whyNotSpawned } from "./spawn-server.js";
import type { Outbound, Receiver, Transport } from "./transport.js";

/** How long the pipes of a dead process get to empty. Something that escaped its tree could hold them for ever. */
const DRAIN_MS = 100;
/** Unread input is held up to this, or up to one message of the largest size. */
const LEAST_BACKLOG_BYTES = 16 * 2 ** 20;
/** Spares most noise a parse that throws, which costs many times more than reading it. */
const OPENS_MESSAGE = /^(\[\s*)?\{\s*"/;

/** A server as a child process, with one message to a line. */
export class StdioTransport implements Transport {
  private child: ChildProcessWithoutNullStreams | undefined;
  private unsent = "";
  private tree: ProcessTree | undefined;
  private drained: Promise<unknown> | undefined;

  /** `mayQuote` is whether the process's last words may be shown to whoever calls. */
  constructor(
    settings: StdioSettings,
    private readonly server: Server,
    private readonly receiver: Receiver,
    private readonly mayQuote: () => boolean,
  ) {
    const notSpawned = (error: unknown): void => receiver.ended(whyNotSpawned(error, settings), false);
    try {
      const child = spawnServer(settings).on("error", notSpawned);
      if (child.pid !== undefined) this.watch(child, child.pid);
    } catch (error) {
      queueMicrotask(() => notSpawned(error));
    }
  }

  send({ text, id }: Outbound): undefined {
    const stdin = this.child?.stdin;
    // The news of why there is no process is on its way, and fails this request.
    if (!stdin) return;
    const backlog = Math.max(this.server.around.bounds.messageBytes, LEAST_BACKLOG_BYTES);
    if (!stdin.writable || stdin.writableLength + this.unsent.length > backlog) {
      if (id !== undefined) this.receiver.fail(id, { kind: "unsent", problem: "It is not reading its input." });
      return;
    }
    // Calls are admitted in groups, and a group then costs one system call.
    if (this.unsent === "") process.nextTick(() => this.flush(stdin));
    this.unsent += `${text}\n`;
  }

  private flush(stdin: ChildProcessWithoutNullStreams["stdin"]): void {
    stdin.write(this.unsent);
    this.unsent = "";
  }

  async close(): Promise<void> {
    await this.tree?.end();
    await this.drained;
  }

  private watch(child: ChildProcessWithoutNullStreams, pid: number): void {
    const { server, receiver } = this;
    this.child = child;
    this.tree = new ProcessTree(child, pid);
    server.output.nextProcess();
    const lines = new LineReader(server.around.bounds.messageBytes, {
      line: (text) => (OPENS_MESSAGE.test(text) && receiver.receive(text)) || this.noise(text),
      oversized: (message) => receiver.skipped(message),
    });
    const stop = (): void => void this.tree?.end();
    child.stdin.on("error", stop);
    readInTurns(child.stdout, (chunk) => lines.push(chunk));
    child.stdout.on("error", stop);
    child.stdout.on("end", () => {
      lines.end();
      stop();
    });
    child.stderr.setEncoding("utf8").on("error", stop);
    child.stderr.on("data", (text: string) => server.output.add(text));
    const closed = new Promise((resolve) => child.once("close", resolve));
    child.once("exit", (status, signal) => {
      this.drained = within(DRAIN_MS, closed).then(() => {
        child.stdout.destroy();
        child.stderr.destroy();
        receiver.ended(this.obituary(status, signal), true);
      });
    });
  }

  private noise(line: string): void {
    this.server.output.add(`${line}\n`);
    this.server.warnOnce("writes lines to stdout that are not MCP messages. They are skipped; logs belong on stderr.");
  }

  private obituary(status: number | null, signal: NodeJS.Signals | null): string {
    const ending = signal ? `It was ended by ${signal}` : `It exited with status ${status}`;
    const words = this.mayQuote() ? this.server.output.lastWords() : undefined;
    return words ? `${ending}, after writing "${words}".` : `${ending}.`;
  }
}
