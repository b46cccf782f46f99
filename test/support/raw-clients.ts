// Clients with no SDK between the test and the wire. Each answer keeps its `text`, digits intact.
import { createInterface } from "node:readline";
import { type Launch, Running } from "./processes.js";

export const MODERN_VERSION = "2026-07-28";
const LEGACY_VERSION = "2025-11-25";
const CLIENT_INFO = { name: "raw", version: "1.0.0" };

/** A JSON-RPC message, parsed, with the text that it came as. */
export type Received = ReturnType<typeof JSON.parse>;

const received = (text: string): Received => ({ ...JSON.parse(text), text });
const hello = (capabilities: object) => ({ protocolVersion: LEGACY_VERSION, capabilities, clientInfo: CLIENT_INFO });

/** `params` with the envelope that each modern request carries. */
export function modernParams(params: Record<string, unknown> = {}, capabilities: object = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": MODERN_VERSION,
    "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
    ...(params._meta as object),
  };
  return { ...params, _meta };
}

/** Speaks lines to a process. It is modern until `initialize()` is called. */
export class RawLineClient {
  readonly process: Running;
  readonly messages: Received[] = [];
  readonly #watchers = new Set<() => void>();
  #legacy = false;
  #requests = 0;

  constructor(launch: Launch) {
    this.process = new Running(launch);
    createInterface({ input: this.process.child.stdout }).on("line", (line) => {
      this.messages.push(received(line));
      for (const look of this.#watchers) look();
    });
  }

  /** Sends text as it is, or an object as a JSON-RPC message. */
  send(message: string | object): void {
    const line = typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message });
    this.process.child.stdin.write(`${line}\n`);
  }

  /** The first message, past or future, that `wanted` accepts. */
  find(wanted: (message: Received) => boolean): Promise<Received> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        const found = this.messages.find(wanted);
        if (!found) return;
        this.#watchers.delete(look);
        resolve(found);
      };
      this.#watchers.add(look);
      look();
      void this.process.finished.then(({ stderr }) => reject(new Error(`Exited without that message:\n${stderr}`)));
    });
  }

  answerTo(id: unknown): Promise<Received> {
    return this.find((message) => message.id === id && message.method === undefined);
  }

  request(method: string, params: Record<string, unknown> = {}): Promise<Received> {
    const id = `raw-${++this.#requests}`;
    this.send({ id, method, params: this.#legacy ? params : modernParams(params) });
    return this.answerTo(id);
  }

  async initialize(capabilities: object = {}): Promise<Received> {
    this.#legacy = true;
    const answer = await this.request("initialize", hello(capabilities));
    this.send({ method: "notifications/initialized" });
    return answer;
  }
}

/** Posts to a Streamable HTTP endpoint. It is modern until `initialize()` is called. */
export class RawHttpClient {
  /** Sent with each post. */
  readonly headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": MODERN_VERSION,
  };
  readonly #url: string;
  #legacy = false;
  #requests = 0;

  constructor(target: { readonly url: string }, { token }: { readonly token?: string } = {}) {
    this.#url = target.url;
    if (token) this.headers.authorization = `Bearer ${token}`;
  }

  /** Posts text as it is, or an object as a JSON-RPC message, and reads the whole response: JSON or events. */
  async post(message: string | object, headers: Record<string, string> = {}) {
    const sent = typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message });
    const response = await fetch(this.#url, { method: "POST", headers: { ...this.headers, ...headers }, body: sent });
    const body = await response.text();
    const texts = response.headers.get("content-type")?.startsWith("application/json")
      ? [body]
      : Array.from(body.matchAll(/^data: ?(\S.*)$/gm), (match) => match[1]);
    return { status: response.status, headers: response.headers, body, messages: texts.map(received) };
  }

  async request(method: string, params: Record<string, unknown> = {}): Promise<Received> {
    const id = `raw-${++this.#requests}`;
    const name = params.name ?? params.uri ?? params.taskId;
    const mirrored = { "mcp-method": method, ...(typeof name === "string" && { "mcp-name": name }) };
    const { status, body, messages } = this.#legacy
      ? await this.post({ id, method, params })
      : await this.post({ id, method, params: modernParams(params) }, mirrored);
    if (messages.length === 0) throw new Error(`HTTP ${status} with no message: ${body}`);
    return messages.at(-1);
  }

  async initialize(capabilities: object = {}): Promise<Received> {
    this.#legacy = true;
    this.headers["mcp-protocol-version"] = LEGACY_VERSION;
    const { headers, messages } = await this.post({ id: 0, method: "initialize", params: hello(capabilities) });
    const session = headers.get("mcp-session-id");
    if (session) this.headers["mcp-session-id"] = session;
    await this.post({ method: "notifications/initialized" });
    return messages.at(-1);
  }
}
