// A server whose tools reach for files and addresses, and say what they got. It imports nothing but Node.
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const tools = {
  read: ({ path }) => readFileSync(path, "utf8"),
  write: ({ path }) => writeFileSync(path, "written") ?? "written",
  direct: async ({ url }) => (await fetch(url)).text(),
  proxied: ({ url }) =>
    new Promise((resolve, reject) => {
      const { port, username, password } = new URL(process.env.HTTP_PROXY);
      const headers = { "proxy-authorization": `Basic ${btoa(`${decodeURIComponent(username)}:${password}`)}` };
      get({ host: "127.0.0.1", port, path: url, headers }, (response) =>
        resolve(response.statusCode === 200 ? text(response) : `HTTP ${response.statusCode}`),
      ).on("error", reject);
    }),
  self: () => JSON.stringify({ args: process.argv.slice(2), env: process.env, cwd: process.cwd(), temp: tmpdir() }),
};

const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} } }),
  "tools/list": () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })) }),
  async "tools/call"({ name, arguments: args }) {
    const said = await Promise.resolve(args)
      .then(tools[name])
      .catch((error) => error.cause?.code ?? error.code);
    return { content: [{ type: "text", text: said }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = await methods[method]?.(params);
  console.log(
    JSON.stringify({ jsonrpc: "2.0", id, result, error: result ? undefined : { code: -32601, message: "" } }),
  );
}
