import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { defer } from "./cleanup.js";
import { type Finished, type Launch, outputOf, Running, runToEnd } from "./processes.js";
import { type Script, ScriptedServer } from "./scripted.js";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(CHECKOUT, "dist/cli/main.js");

export type HttpGateway = Running & { readonly url: string };

/**
 * A temporary folder in which the built CLI runs. It goes, with all that was started in it, when the test that made
 * it ends or, if it was made outside a test, when the file does.
 *
 *     const space = new Workspace();
 *     const shop = space.scripted("shop", { tools: { buy: {} } });
 *     space.configure({ servers: { shop: { ...shop.entry, risk: "write" } } });
 *     const client = await connectV1(await space.serveHttp());
 *     await client.callTool({ name: "shop_buy", arguments: { sku: "a" } });
 *     expect(shop.calls("buy")).toEqual([{ sku: "a" }]);
 */
export class Workspace {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "toolcard-")));
  /** Added to the environment of each command. */
  readonly env: Record<string, string> = {};

  constructor(config?: object | string) {
    defer(() => rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 }));
    if (config !== undefined) this.configure(config);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  /** Makes the folders on the way, and gives the file's path. */
  write(name: string, content: string | Uint8Array): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  /** Writes toolcard.yaml, from an object or as the text given. */
  configure(config: object | string): string {
    const text = typeof config === "string" ? config : stringify(config, { aliasDuplicateObjects: false });
    return this.write("toolcard.yaml", text);
  }

  scripted(name: string, script: Script): ScriptedServer {
    return new ScriptedServer(this.path(name), script);
  }

  /** How to start `toolcard ARGS` here. Clients take `launch("serve")` to speak stdio. */
  launch(...args: string[]): Launch {
    return { command: process.execPath, args: [CLI, ...args], cwd: this.folder, env: this.env };
  }

  /** Runs `toolcard ARGS` to its end, whatever its status. */
  run(...args: string[]): Promise<Finished> {
    return runToEnd(this.launch(...args));
  }

  /** The lines of `toolcard ARGS --json`, parsed. The command must exit 0. */
  async json(...args: string[]) {
    const lines = (await outputOf(this.launch(...args, "--json"))).split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  /** Starts `toolcard serve --http 0 ARGS`, and resolves once it listens. */
  async serveHttp(...args: string[]): Promise<HttpGateway> {
    const gateway = new Running(this.launch("serve", "--http", "0", ...args));
    const [, url] = await gateway.waitFor(/Listening on (http:\S+?\/mcp)/);
    return Object.assign(gateway, { url });
  }
}
