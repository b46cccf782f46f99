import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** A server's entry in a config: a script whose tools keep their names and need no yes. */
export function scriptServer(script: URL, more: object = {}) {
  return { command: process.execPath, args: [fileURLToPath(script)], prefix: "", risk: "write", ...more };
}

/** A config in a folder of its own, and the gateways started on it. */
export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), "toolcard-edge-"));
  readonly config = join(this.folder, "toolcard.yaml");
  private readonly children: ChildProcessWithoutNullStreams[] = [];

  constructor(config: object) {
    this.save(config);
  }

  save(config: object) {
    writeFileSync(this.config, JSON.stringify(config));
  }

  serve(...flags: string[]) {
    const child = spawn(process.execPath, [CLI, "serve", "--config", this.config, ...flags]);
    this.children.push(child);
    return child;
  }

  /** Starts `serve --http` and gives its URL. */
  listen(address = "0") {
    const child = this.serve("--http", address);
    let said = "";
    return new Promise<string>((resolve, reject) => {
      child.stderr.on("data", (chunk) => {
        said += chunk;
        const url = /Listening on (\S+\/mcp)/.exec(said)?.[1];
        if (url) resolve(url);
      });
      child.on("close", (status) => reject(new Error(`The gateway exited with ${status}: ${said}`)));
    });
  }

  async remove() {
    const running = this.children.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill() && once(child, "exit")));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
