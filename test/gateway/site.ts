// A folder with a config and servers whose offers a test can change, reached through the built command.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const SERVER = fileURLToPath(new URL("offer-server.mjs", import.meta.url));

export const tool = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });
export const tools = (...names) => ({ tools: names.map((name) => tool(name)) });
export const server = (name, more = {}) => ({
  command: process.execPath,
  args: [SERVER, name],
  risk: "write",
  ...more,
});
export const codeOf = (result) => result._meta?.["toolcard/outcome"]?.code;
export const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export function openSite(offers, config, finished = onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), "toolcard-"));
  const clients = [];
  finished(async () => {
    await Promise.all(clients.map((client) => client.close()));
    rmSync(folder, { recursive: true, force: true });
  });
  const path = (file) => join(folder, file);
  const save = (file, text) => {
    writeFileSync(path(`${file}.new`), text);
    renameSync(path(`${file}.new`), path(file));
  };
  const site = {
    path,
    save,
    read: (file) => readFileSync(path(file), "utf8"),
    offer: (name, offer) => save(`${name}.json`, JSON.stringify(offer)),
    configure: (next) => save("toolcard.yaml", stringify(next)),
    events: (name, event) =>
      existsSync(path(`${name}.log`)) ? jsonLines(site.read(`${name}.log`)).filter((line) => line.event === event) : [],
    run: (...args) =>
      new Promise((resolve) => {
        execFile(process.execPath, [CLI, ...args], { cwd: folder }, (error, stdout, stderr) =>
          resolve({ status: error?.code ?? 0, stdout, stderr }),
        );
      }),
    async connect(...flags) {
      const args = [CLI, "serve", ...flags];
      const transport = new StdioClientTransport({ command: process.execPath, args, cwd: folder, stderr: "pipe" });
      const client = new Client({ name: "test", version: "1" });
      const host = {
        client,
        stderr: "",
        heard: [],
        names: async () => (await client.listTools()).tools.map(({ name }) => name),
        call: (name, args = {}) => client.callTool({ name, arguments: args }),
        said: async (name) => (await host.call(name)).content[0].text,
        reader: async (uri) => (await client.readResource({ uri })).contents[0].text,
      };
      transport.stderr.on("data", (chunk) => {
        host.stderr += chunk;
      });
      client.fallbackNotificationHandler = async ({ method }) =>
        void host.heard.push(method.replace("notifications/", ""));
      clients.push(client);
      await client.connect(transport);
      return host;
    },
  };
  for (const [name, offer] of Object.entries(offers)) site.offer(name, offer);
  site.configure(config ?? { servers: Object.fromEntries(Object.keys(offers).map((name) => [name, server(name)])) });
  return site;
}
