// A legacy stdio server whose lists and answers have the size that it is asked for. argv: PROMPTS_TO_A_PAGE PAGES
import { createInterface } from "node:readline";

const [prompts, pages] = process.argv.slice(2).map(Number);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true } };

const METHODS = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities, serverInfo: { name: "sized", version: "1" } }),
  "tools/list": () => ({ tools: ["take", "give", "ask"].map((name) => ({ name, inputSchema: { type: "object" } })) }),
  "prompts/list": ({ cursor = "0" }) => ({
    prompts: Array.from({ length: prompts }, (_, at) => ({ name: `p${cursor}_${at}` })),
    nextCursor: Number(cursor) + 1 < pages ? String(Number(cursor) + 1) : undefined,
  }),
  "resources/list": () => ({ resources: [] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ name: "any", uriTemplate: "any://{id}" }] }),
  "resources/subscribe": () => ({}),
  "tools/call": ({ name, arguments: { count } }) => {
    if (name === "give") return { content: [], structuredContent: { a: Array(count).fill({}) } };
    if (name === "take") return { content: [{ type: "text", text: "taken" }] };
    for (let at = 0; at < count; at++) send({ id: `q${at}`, method: "roots/list" });
  },
};

let asking;
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params = {}, error } = JSON.parse(line);
  if (error && asking) send({ id: asking, result: { content: [{ type: "text", text: error.message }] } });
  if (id === undefined || !method) return;
  if (!METHODS[method]) return send({ id, error: { code: -32601, message: "Unknown." } });
  const result = METHODS[method](params);
  if (result) send({ id, result });
  else asking = id;
});
