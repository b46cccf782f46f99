// A legacy stdio server that offers what NAME.json says, announces each change to that file, and logs to NAME.log.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const name = process.argv[2];
const read = () => readFileSync(`${name}.json`, "utf8");
const log = (event, more) => appendFileSync(`${name}.log`, `${JSON.stringify({ event, pid: process.pid, ...more })}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const announce = (list) => send({ method: `notifications/${list}/list_changed` });
const subscribed = new Set();
let text = read();
let offer = JSON.parse(text);

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const earlier = existsSync(`${name}.log`) ? readFileSync(`${name}.log`, "utf8").trim().split("\n").map(JSON.parse) : [];
log("start", { overlaps: earlier.some(({ pid }) => isAlive(pid)) });
if (offer.exits) process.exit(1);

function refresh() {
  if (read() === text) return;
  text = read();
  offer = JSON.parse(text);
  for (const list of ["tools", "prompts", "resources"]) announce(list);
}
setInterval(refresh, 20);

function page(key, { cursor }) {
  const all = offer[key] ?? [];
  const start = Number(cursor ?? 0);
  const end = start + (offer.pageSize ?? all.length);
  return { [key]: all.slice(start, end), nextCursor: end < all.length ? String(end) : undefined };
}

const changing = { listChanged: true };
const methods = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    serverInfo: { name, version: "1" },
    capabilities: { tools: changing, prompts: changing, completions: {}, resources: { ...changing, subscribe: true } },
    instructions: offer.instructions,
  }),
  "tools/list": (params) => page("tools", params),
  "prompts/list": (params) => page("prompts", params),
  "resources/list": (params) => page("resources", params),
  "resources/templates/list": (params) => page("resourceTemplates", params),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: name }] }),
  "resources/subscribe": ({ uri }) => subscribed.add(uri) && {},
  "resources/unsubscribe": () => ({}),
  "prompts/get": (params) => ({
    messages: [{ role: "user", content: { type: "text", text: `${name}:${params.name}` } }],
  }),
  "completion/complete": ({ ref }) => ({ completion: { values: [name, ref.name ?? "secret"] } }),
  "tools/call": (params) => {
    if (params.name === "hang") return undefined;
    if (params.name === "touch")
      for (const uri of subscribed) send({ method: "notifications/resources/updated", params: { uri } });
    if (params.name === "mutate") {
      offer = offer.mutated;
      announce("tools");
    }
    const links = (offer.links ?? []).map((uri) => ({ type: "resource_link", uri, name: uri }));
    return { content: [{ type: "text", text: `${name}:${params.name}` }, ...links] };
  },
};

function answer({ id, method, params = {} }) {
  if (id === undefined) return;
  if (!methods[method]) return send({ id, error: { code: -32601, message: "Method not found" } });
  if (method === "initialize" && offer.hangs) return setTimeout(answer, 20, { id, method });
  log(method, { name: params.name });
  const result = methods[method](params);
  if (result) send({ id, result });
  if (method === "tools/list" && offer.storm) announce("tools");
}

createInterface({ input: process.stdin })
  .on("line", (line) => answer(JSON.parse(line)))
  .on("close", () => process.exit(0));
