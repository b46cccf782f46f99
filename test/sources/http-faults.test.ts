import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ANA, listen, openUrl, said } from "./harness.js";

const JSON_TYPE = { "content-type": "application/json" };
const STREAM_TYPE = { "content-type": "text/event-stream" };
const answerTo = (id, value) =>
  JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text: JSON.stringify(value) }] } });
const errorFor = (id, code, message) => JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } });

/** A legacy server with no SDK behind it. A test sets `onCall`, `onGet`, `onAnswer` or `turnAway` to make it misbehave. */
async function rawServer(port = 0) {
  const raw = { calls: 0, handshakes: 0, session: undefined, headers: undefined };
  const listening = await listen(async (request, response) => {
    if (request.method !== "POST") return raw.onGet?.(request, response) ?? response.writeHead(405).end();
    const { id, method } = await json(request);
    const reply = (result, headers) =>
      response.writeHead(200, { ...JSON_TYPE, ...headers }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (method === "initialize") {
      raw.session = `session-${++raw.handshakes}`;
      return reply({ protocolVersion: "2025-11-25", capabilities: { tools: {} } }, { "mcp-session-id": raw.session });
    }
    if (!raw.session || request.headers["mcp-session-id"] !== raw.session) {
      return raw.turnAway?.(response, id) ?? response.writeHead(400).end();
    }
    if (id === undefined) return response.writeHead(202).end();
    if (method === undefined) return raw.onAnswer(response);
    if (method !== "tools/call") return reply({ tools: [{ name: "pay" }] });
    raw.calls++;
    raw.headers = request.headers;
    return raw.onCall
      ? raw.onCall(response, id, request)
      : response.writeHead(200, JSON_TYPE).end(answerTo(id, "paid"));
  }, port);
  return Object.assign(raw, listening);
}

async function started(options) {
  const raw = await rawServer();
  const opened = openUrl(raw.url, options);
  await opened.source.started();
  return { raw, ...opened };
}

test.each([
  ["404", (response) => response.writeHead(404).end()],
  ["400", (response) => response.writeHead(400).end("Bad Request")],
  [
    "400 with the request's id",
    (response, id) => response.writeHead(400).end(errorFor(id, -32000, "No valid session")),
  ],
  ["404 with the request's id", (response, id) => response.writeHead(404).end(errorFor(id, -32001, "Not found"))],
  ["400 in a handler's words", (response, id) => response.writeHead(400).end(errorFor(id, -32602, "Unknown session"))],
])("a session turned away with %s costs one handshake, and each call runs once", async (_name, turnAway) => {
  const { raw, call } = await started();
  Object.assign(raw, { session: undefined, turnAway });
  expect((await Promise.all([1, 2, 3, 4, 5].map(() => call("pay")))).map(said)).toEqual(Array(5).fill("paid"));
  expect(raw).toMatchObject({ handshakes: 2, calls: 5 });
});

test("a call that is turned away twice is unsent, and is not tried a third time", async () => {
  const { raw, call } = await started();
  raw.onCall = (response) => response.writeHead(404).end();
  expect(await call("pay")).toMatchObject({ kind: "unsent", code: "unavailable" });
  expect(raw.calls).toBe(2);
});

test("a call under way on a forgotten session still gets its answer", async () => {
  const { raw, call } = await started();
  let finish: () => void;
  raw.onCall = (response, id) => (finish = () => response.writeHead(200, JSON_TYPE).end(answerTo(id, "slow")));
  const slow = call("pay");
  await expect.poll(() => raw.calls).toBe(1);
  Object.assign(raw, { session: undefined, onCall: undefined });
  expect(said(await call("pay"))).toBe("paid");
  finish();
  expect(said(await slow)).toBe("slow");
});

test.each([
  ["a kept-alive socket that is reset", (response) => response.socket.resetAndDestroy(), "lost"],
  ["a stream that ends early", (response) => response.writeHead(200, STREAM_TYPE).end(": hello\n\n"), "lost"],
  [
    "a body that breaks off",
    (response) => response.writeHead(200, JSON_TYPE).write("{", () => response.destroy()),
    "lost",
  ],
  ["a web page", (response) => response.writeHead(200).end("<html>"), "lost"],
  ["502", (response) => response.writeHead(502).end(), "lost"],
  ["500 with no id", (response) => response.writeHead(500).end(errorFor(null, -32603, "Session store failed")), "lost"],
  ["303", (response) => response.writeHead(303, { location: "/mcp" }).end(), "lost"],
  ["401", (response) => response.writeHead(401).end(), "unsent"],
  ["403", (response) => response.writeHead(403).end(), "unsent"],
  [
    "400 with its own error",
    (response, id) => response.writeHead(400).end(errorFor(id, -32602, "Bad amount")),
    "error",
  ],
  [
    "a tool's error about a session",
    (response, id) => response.writeHead(400).end(errorFor(id, -32603, "Checkout session failed")),
    "error",
  ],
  ["a body past the limit", (response, id) => response.writeHead(200).end(answerTo(id, "x".repeat(9000))), "withheld"],
])("after %s the call is not sent again, and the next works", async (_name, onCall, kind) => {
  const { raw, call } = await started({ bounds: { messageBytes: 5000 } });
  raw.onCall = onCall;
  expect((await call("pay")).kind).toBe(kind);
  raw.onCall = undefined;
  expect(said(await call("pay"))).toBe("paid");
  expect(raw).toMatchObject({ calls: 2, handshakes: 1 });
});

test("a refused connection is unsent, and the server is found again when it is back", async () => {
  const { raw, source, call } = await started();
  await raw.stop();
  // The first call may still meet a kept-alive socket, and then cannot know.
  await expect.poll(async () => (await call("pay")).kind).toBe("unsent");
  expect(source.health().problem).toContain("cannot be reached");
  await rawServer(raw.port);
  await expect.poll(() => source.health().state).toBe("ready");
  expect(said(await call("pay"))).toBe("paid");
});

test("configured headers are sent, follow a redirect within the origin, and never leave it", async () => {
  let strangerHeard = 0;
  const stranger = await listen((_request, response) => response.end(String(++strangerHeard)));
  const { raw, call } = await started({ headers: { Authorization: "Bearer k", "Mcp-Session-Id": "forged" } });
  raw.onCall = (response, id, { url }) =>
    url === "/mcp" ? response.writeHead(307, { location: "/mcp/" }).end() : response.end(answerTo(id, url));
  expect(said(await call("pay"))).toBe("/mcp/");
  expect(raw.headers).toMatchObject({ authorization: "Bearer k", "mcp-protocol-version": "2025-11-25" });
  raw.onCall = (response) => response.writeHead(307, { location: stranger.url }).end();
  expect(await call("pay")).toMatchObject({ kind: "unsent", message: expect.stringContaining(stranger.url) });
  const pointer = await listen((_request, response) =>
    response.writeHead(200, STREAM_TYPE).write(`event: endpoint\ndata: ${stranger.url}\n\n`),
  );
  expect((await openUrl(pointer.url, { kind: "sse" }).call("pay")).message).toContain("another origin");
  expect(strangerHeard).toBe(0);
});

test("characters that are split between packets arrive whole", async () => {
  const { raw, call } = await started();
  for (const [type, before, after] of [
    [JSON_TYPE, "", ""],
    [STREAM_TYPE, "data: ", "\r\n\r\n"],
  ]) {
    raw.onCall = async (response, id) => {
      response.writeHead(200, type);
      for (const byte of Buffer.from(before + answerTo(id, "é語😀") + after))
        await sleep(1, response.write(Buffer.of(byte)));
      response.end();
    };
    expect(said(await call("pay"))).toBe("é語😀");
  }
});

test("a stream that the server closes is resumed, without sending the call again", async () => {
  const { raw, call } = await started();
  raw.onCall = (response, id) => response.writeHead(200, STREAM_TYPE).end(`id: ${id}\nretry: 10\ndata:\n\n`);
  raw.onGet = ({ headers }, response) =>
    response.writeHead(200, STREAM_TYPE).end(`data: ${answerTo(Number(headers["last-event-id"]), "resumed")}\n\n`);
  expect(said(await call("pay"))).toBe("resumed");
  expect(raw.calls).toBe(1);
});

test("an answer after the timeout is handed over as late", async () => {
  const { raw, call } = await started();
  let finish: () => void;
  raw.onCall = (response, id) => (finish = () => response.end(answerTo(id, "late")));
  const delivery = await call("pay", {}, { timeoutMs: 50 });
  await expect.poll(() => raw.calls).toBe(1);
  finish();
  expect([delivery.code, said(await delivery.late)]).toEqual(["timeout", "late"]);
});

test("a modern server's tool with an invalid x-mcp-header is left out, and the others stay", async () => {
  const marked = (name, header) => ({
    name,
    inputSchema: { properties: { a: { type: "string", "x-mcp-header": header } } },
  });
  const result = {
    supportedVersions: ["2026-07-28"],
    capabilities: { tools: {} },
    tools: [marked("bad", "a b"), marked("good", "A")],
  };
  const { url } = await listen(async (request, response) =>
    response.end(JSON.stringify({ jsonrpc: "2.0", id: (await json(request)).id, result })),
  );
  const { source, toolNames, warnings } = openUrl(url);
  await source.started();
  expect([toolNames(), warnings]).toEqual([["good"], [expect.stringContaining('"bad"')]]);
});

test("per_user holds at most 100 sessions: an idle one makes room, and a busy one does not", async () => {
  const waiting = [];
  const { url } = await listen(async (request, response) => {
    const { id, method } = await json(request);
    const result = { supportedVersions: ["2026-07-28"], capabilities: { tools: {} }, tools: [] };
    const answer = () => response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (method === "tools/call") waiting.push(answer);
    else answer();
  });
  const { call } = openUrl(url, { around: { manyUsers: true }, settings: { perUser: true } });
  const busy = Array.from({ length: 100 }, (_, index) => call("pay", {}, { user: { ...ANA, id: `user${index}` } }));
  expect(await call("pay", {}, { user: ANA })).toMatchObject({
    kind: "unsent",
    message: expect.stringContaining("100"),
  });
  await expect.poll(() => waiting.length).toBe(100);
  waiting[0]();
  await Promise.race(busy);
  const admitted = call("pay", {}, { user: ANA });
  await expect.poll(() => waiting.length).toBe(101);
  waiting[100]();
  expect((await admitted).kind).toBe("result");
});

test("a server that asks without end and takes no answer holds a bounded number of sockets", async () => {
  const { raw, call } = await started();
  const held = [];
  raw.onAnswer = (response) => held.push(response);
  const pings = Array.from({ length: 1000 }, (_, id) => JSON.stringify({ jsonrpc: "2.0", id, method: "ping" }));
  raw.onCall = (response, id) =>
    response
      .writeHead(200, STREAM_TYPE)
      .end([...pings, answerTo(id, "paid")].map((text) => `data: ${text}\n\n`).join(""));
  expect(said(await call("pay"))).toBe("paid");
  await expect.poll(() => held.length).toBeGreaterThanOrEqual(256);
  raw.onCall = undefined;
  expect(said(await call("pay"))).toBe("paid");
  expect(held).toHaveLength(256);
});
