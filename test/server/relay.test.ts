import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { modernParams, outcomeOf, RawHttpClient, RawLineClient, textOf } from "../support/clients.js";
import { Workspace } from "../support/workspace.js";
import { legacyCall, modernCall, openPost, POSTING } from "./requests.js";

const LONG = "1234567890123456789";
const LATER = {
  content: [{ type: "text", text: "a", later: 1 }, { type: "hologram" }],
  structuredContent: { a: 1 },
  _meta: { "x.test/k": 1 },
  later: true,
};
const row = { type: "object", properties: { row: { type: "integer" }, count: { type: "integer" } } };

const space = new Workspace();
const shop = space.scripted("shop", {
  tools: {
    echo: {},
    row: { definition: { inputSchema: row } },
    later: { definition: { later: { a: 1 } }, result: { ...LATER, cacheScope: "public" } },
    slow: { delayMs: 300 },
    overdue: { delayMs: 600, text: "late" },
    list: { definition: { outputSchema: { type: "array" } }, result: { content: [], structuredContent: [1] } },
  },
});
space.configure({
  servers: { shop: { ...shop.entry, prefix: "", risk: "write" } },
  tools: { "shop/overdue": { timeout: "100ms" } },
});
const gateway = await space.serveHttp();
const lines = new RawLineClient(space.launch("serve"));
const legacy = new RawHttpClient(gateway);
const modern = new RawHttpClient(gateway);
await Promise.all([lines.initialize(), legacy.initialize()]);

describe.each([
  ["legacy", legacy],
  ["modern", modern],
])("a %s client", (era, client) => {
  test("unknown fields are relayed in definitions, requests and results, but cacheScope is private", async () => {
    const { tools } = (await client.request("tools/list")).result;
    expect(tools.find(({ name }) => name === "later").later).toEqual({ a: 1 });
    const { result } = await client.request("tools/call", { name: "later", later: era, _meta: { "x.test/k": 2 } });
    expect(result).toMatchObject({ ...LATER, cacheScope: "private" });
    expect(JSON.parse(shop.lines("tools/call").at(-1)).params).toMatchObject({ later: era, _meta: { "x.test/k": 2 } });
  });

  test("long integers keep their digits in the id, beside a repaired argument and in the result", async () => {
    const [message, headers] = (era === "legacy" ? legacyCall : modernCall)({
      name: "row",
      arguments: { row: "N", count: "2" },
    });
    const sent = JSON.stringify({ jsonrpc: "2.0", ...message, id: "N" }).replaceAll('"N"', LONG);
    const { body } = await client.post(sent, headers);
    expect(shop.lines("tools/call").at(-1)).toContain(`{"row":${LONG},"count":2}`);
    expect(body).toContain(`"id":${LONG},`);
    expect(body).toContain(`"structuredContent":{"row":${LONG},"count":2}`);
  });

  test("structured content that is no object is wrapped for the legacy era only, with its schema", async () => {
    const { outputSchema } = (await client.request("tools/list")).result.tools.find(({ name }) => name === "list");
    const { structuredContent } = (await client.request("tools/call", { name: "list" })).result;
    expect([outputSchema.type, structuredContent]).toEqual(
      era === "legacy" ? ["object", { result: [1] }] : ["array", [1]],
    );
  });

  test("a client that leaves in mid-call is noticed by nobody else", async () => {
    const call = (era === "legacy" ? legacyCall : modernCall)({ name: "slow", arguments: { who: era } });
    const leaver = openPost(gateway.url, call, client.headers);
    const stayer = modern.request("tools/call", { name: "slow", arguments: { who: "stayer" } });
    await expect.poll(() => shop.calls("slow"), { interval: 10 }).toContainEqual({ who: era });
    leaver.hangUp();
    expect((await stayer).result.structuredContent).toEqual({ who: "stayer" });
    expect(outcomeOf((await client.request("tools/call", { name: "slow" })).result).status).toBe("completed");
  });
});

test('the ids 7 and "7" in flight together each get their own answer, and cancelling one spares the other', async () => {
  const slow = (id: unknown) => lines.send(legacyCall({ name: "slow", arguments: { id } }, id)[0]);
  for (const id of [7, "7", 8, "8"]) slow(id);
  lines.send({ method: "notifications/cancelled", params: { requestId: "8" } });
  for (const id of [7, "7", 8]) expect((await lines.answerTo(id)).result.structuredContent).toEqual({ id });
  await lines.request("tools/call", { name: "slow" });
  expect(lines.messages.filter(({ id }) => id === "8")).toEqual([]);
});

test("a late answer reaches no client, and settles the unknown call in the record", async () => {
  const { id, result } = await lines.request("tools/call", { name: "overdue" });
  const { call, ...outcome } = outcomeOf(result);
  expect(outcome).toMatchObject({ status: "unknown", code: "timeout" });
  const recorded = async () => (await space.json("log")).find((entry) => entry.id === call).status;
  await expect.poll(recorded, { interval: 600 }).toBe("completed");
  await lines.request("ping");
  expect(lines.messages.filter((message) => message.id === id)).toHaveLength(1);
});

test("what a server gets has each key once, as the gateway read it, and __proto__ stays a key", async () => {
  const args = '{"amount":1,"\\u0061mount":900,"__proto__":{"admin":true}}';
  lines.send(
    `{"jsonrpc":"2.0","id":"twice","method":"tools/call","params":{"name":"slow","name":"echo","arguments":${args}}}`,
  );
  await lines.answerTo("twice");
  expect(shop.lines("tools/call").at(-1)).toContain(
    '"name":"echo","arguments":{"amount":900,"__proto__":{"admin":true}}',
  );
});

test("characters that a client sends a byte at a time arrive whole, on stdio and HTTP", async () => {
  const [message, headers] = modernCall({ name: "echo", arguments: { text: "é語😀" } });
  const bytes = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const outgoing = request(gateway.url, { method: "POST", headers: { ...POSTING, ...headers } });
  const answered = once(outgoing, "response");
  for (const byte of bytes) {
    for (const stream of [outgoing, lines.process.child.stdin]) stream.write(Buffer.of(byte));
    if (byte > 0x7f) await sleep(10);
  }
  outgoing.end();
  const wanted = { result: { structuredContent: { text: "é語😀" } } };
  expect(await json((await answered)[0])).toMatchObject(wanted);
  expect(await lines.answerTo(1)).toMatchObject(wanted);
});

test.each(["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])(
  "a client of %s is served in it",
  async (version) => {
    const client = new RawHttpClient(gateway);
    client.headers["mcp-protocol-version"] = version;
    const { headers, messages } = await client.post({
      id: 0,
      method: "initialize",
      params: { protocolVersion: version },
    });
    expect(messages[0].result.protocolVersion).toBe(version);
    client.headers["mcp-session-id"] = headers.get("mcp-session-id");
    const calls = [1, 2].map((id) => ({ jsonrpc: "2.0", ...legacyCall({ name: "echo", arguments: { id } }, id)[0] }));
    expect(textOf((await client.post(calls[0])).messages[0].result)).toBe('{"id":1}');
    const batch = JSON.parse((await client.post(JSON.stringify(calls))).body);
    if (version > "2025-03-26") expect(batch.error.code).toBe(-32600);
    else expect(batch.map(({ result }) => textOf(result)).sort()).toEqual(['{"id":1}', '{"id":2}']);
  },
);

test("both eras can be spoken on one stdio connection", async () => {
  lines.send({ id: "modern", method: "tools/list", params: modernParams() });
  expect((await lines.answerTo("modern")).result).toMatchObject({ resultType: "complete", cacheScope: "private" });
  expect((await lines.request("tools/list")).result.resultType).toBeUndefined();
});
