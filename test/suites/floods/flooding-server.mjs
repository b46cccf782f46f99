// A legacy stdio server that writes as much as it is told to, as fast as it is read.
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const says = (text) => ({ content: [{ type: "text", text }] });

const FLOODS = {
  noise: () => `x\n{"level":"info"}\n{"cut off\n`,
  line: () => "x",
  stderr: () => "x\n",
  progress: (progressToken) =>
    line({ method: "notifications/progress", params: { progressToken, progress: 1, message: "x".repeat(4000) } }),
  requests: () => line({ id: 1, method: "ping" }),
  changes: () => line({ method: "notifications/tools/list_changed" }),
};

const tools = {
  big: ({ bytes }) => says("x".repeat(bytes)),
  /** Goes on until at least `bytes` are written and the file `stop` exists. It makes the file `begun`. */
  async flood({ kind, bytes, begun, stop }, { progressToken }) {
    const stream = kind === "stderr" ? process.stderr : process.stdout;
    const unit = FLOODS[kind](progressToken);
    const block = Buffer.from(unit.repeat(Math.ceil(65_536 / unit.length)));
    writeFileSync(begun, "");
    for (let written = 0; written < bytes || !existsSync(stop); written += block.length) {
      if (!stream.write(block)) await once(stream, "drain");
      await new Promise(setImmediate);
    }
    stream.write("\n");
    writeFileSync(`${stop}.done`, "");
    return says("over");
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} } }),
  "tools/list": () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })) }),
  "tools/call": (params) => tools[params.name](params.arguments, params._meta),
};

createInterface({ input: process.stdin }).on("line", async (text) => {
  const { id, method, params } = JSON.parse(text);
  if (id === undefined || method === undefined) return;
  const result = await methods[method]?.(params);
  process.stdout.write(line(result ? { id, result } : { id, error: { code: -32601, message: "Method not found" } }));
});
