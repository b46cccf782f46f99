import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** With none of the answers below, a tool echoes its arguments as structured content and as JSON text. */
export interface ScriptedTool {
  /** Laid over `{ name, description, inputSchema: { type: "object" } }`. */
  readonly definition?: object;
  /** Before the answer: progress (if the caller asked for it), then the delay. */
  readonly progress?: { readonly steps: number; readonly everyMs?: number };
  readonly delayMs?: number;
  /** Holds the answer until `rewrite()` gives a script without this. */
  readonly held?: boolean;

  readonly text?: string;
  readonly structured?: object;
  /** The whole result; `resultText` is the same as JSON text, for digits that a double would lose. */
  readonly result?: object;
  readonly resultText?: string;
  /** A result with `isError` and this text. */
  readonly fail?: string;
  /** A JSON-RPC error. */
  readonly error?: { readonly code: number; readonly message: string; readonly data?: unknown };
  readonly hang?: boolean;
  /** Ends the process with this status, without an answer. */
  readonly exit?: number;
}

export interface Script {
  /** Legacy unless stated. */
  readonly era?: "legacy" | "modern";
  readonly instructions?: string;
  readonly tools?: Record<string, ScriptedTool>;
  readonly prompts?: Record<string, { readonly text: string; readonly definition?: object }>;
  /** By URI. */
  readonly resources?: Record<string, { readonly text: string; readonly definition?: object }>;
}

const PROGRAM = fileURLToPath(new URL("../fixtures/scripted-server.mjs", import.meta.url));

/** A script for test/fixtures/scripted-server.mjs, and what every process that ran it has received. */
export class ScriptedServer {
  /** Goes under `servers` in a config. */
  readonly entry: { command: string; args: string[] };
  readonly #script: string;
  readonly #log: string;

  constructor(stem: string, script: Script) {
    this.#script = `${stem}.script.json`;
    this.#log = `${stem}.received.jsonl`;
    this.entry = { command: process.execPath, args: [PROGRAM, this.#script, this.#log] };
    writeFileSync(this.#log, "");
    this.rewrite(script);
  }

  /** A running server takes the new script up, and announces that its tools changed. */
  rewrite(script: Script): void {
    writeFileSync(`${this.#script}.new`, JSON.stringify(script));
    renameSync(`${this.#script}.new`, this.#script);
  }

  /** The messages as they arrived, digits intact: all of them, or those of one method. */
  lines(method?: string): string[] {
    const lines = readFileSync(this.#log, "utf8").split("\n").slice(0, -1);
    return lines.filter((line) => method === undefined || JSON.parse(line).method === method);
  }

  /** The arguments of each `tools/call`, or of those to one tool. */
  calls(tool?: string) {
    return this.lines("tools/call")
      .map((line) => JSON.parse(line).params)
      .filter(({ name }) => tool === undefined || name === tool)
      .map((params) => params.arguments);
  }
}
