import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { defer } from "../support/cleanup.js";
import { RawHttpClient, type Received, textOf } from "../support/clients.js";
import { Workspace } from "../support/workspace.js";
import { modernCall, modernRequest } from "./requests.js";

const EXTENSION = "io.modelcontextprotocol/tasks";
const WITH_TASKS = { extensions: { [EXTENSION]: {} } };
const FORM = {
  method: "elicitation/create",
  params: { message: "Sure?", requestedSchema: { type: "object", properties: {} } },
};

/** A modern server over HTTP whose one tool is a task that waits for input. */
const tasks = new Map<string, object>();
const heard: { method: string; name: unknown; params: Received }[] = [];
const METHODS = {
  "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities: { tools: {}, ...WITH_TASKS } }),
  "tools/list": () => ({ tools: [{ name: "export", inputSchema: { type: "object" } }] }),
  "tools/call"({ arguments: { taskId }, _meta }) {
    if (!_meta["io.modelcontextprotocol/clientCapabilities"].extensions?.[EXTENSION]) {
      return { content: [{ type: "text", text: "at once" }] };
    }
    tasks.set(taskId, { status: "input_required", inputRequests: { sure: FORM } });
    return { resultType: "task", taskId, status: "working", pollIntervalMs: 1 };
  },
  "tasks/get": ({ taskId }) => ({ taskId, pollIntervalMs: 1, ...tasks.get(taskId) }),
  "tasks/update"({ taskId, inputResponses }) {
    tasks.set(taskId, {
      status: "completed",
      result: { content: [{ type: "text", text: inputResponses.sure.action }] },
    });
  },
  "tasks/cancel": ({ taskId }) => void tasks.set(taskId, { status: "cancelled" }),
};
const server = createServer(async (request, response) => {
  const { id, method, params }: Received = await json(request);
  heard.push({ method, name: request.headers["mcp-name"], params });
  const result = { resultType: "complete", ...METHODS[method](params) };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
await once(server.listen(0, "127.0.0.1"), "listening");
defer(() => server.close());

const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
const gateway = await new Workspace({ servers: { books: { url, prefix: "", risk: "write" } } }).serveHttp();
const client = new RawHttpClient(gateway);
const send = async (method: string, params: Record<string, unknown>) =>
  (await client.post(...modernRequest(method, params, WITH_TASKS))).messages[0].result;
const methodsNamed = (name: string) => new Set(heard.filter((one) => one.name === name).map(({ method }) => method));

async function waitingTask(serversId: string) {
  const { resultType, taskId } = await send("tools/call", { name: "export", arguments: { taskId: serversId } });
  expect(resultType).toBe("task");
  await expect.poll(async () => (await send("tasks/get", { taskId })).status).toBe("input_required");
  return taskId;
}

test("a server's own task passes through with its input and result, named in Mcp-Name", async () => {
  const taskId = await waitingTask("job-1");
  const [[key, request]] = Object.entries((await send("tasks/get", { taskId })).inputRequests);
  expect(request).toEqual(FORM);
  expect(await send("tasks/update", { taskId, inputResponses: { [key]: { action: "accept" } } })).toEqual({
    resultType: "complete",
  });
  await expect
    .poll(() => send("tasks/get", { taskId }))
    .toMatchObject({ status: "completed", result: { content: [{ text: "accept" }] } });
  expect(methodsNamed("job-1")).toEqual(new Set(["tasks/get", "tasks/update"]));
});

test("cancelling a task cancels the server's", async () => {
  await send("tasks/cancel", { taskId: await waitingTask("job-2") });
  await expect.poll(() => methodsNamed("job-2")).toContain("tasks/cancel");
});

test.each(["tasks/get", "tasks/update", "tasks/cancel"])(
  "%s is refused unless Mcp-Name is its task",
  async (method) => {
    const [message] = modernRequest(method, { taskId: "one" }, WITH_TASKS);
    for (const named of [{}, { "mcp-name": "two" }]) {
      const { status, messages } = await client.post(message, { "mcp-method": method, ...named });
      expect([status, messages[0].error.code]).toEqual([400, -32020]);
    }
  },
);

test("only the modern era is told of the extension, and no other client gets a task", async () => {
  expect((await client.request("server/discover")).result.capabilities).toMatchObject(WITH_TASKS);
  const call = { name: "export", arguments: { taskId: "job-3" } };
  expect(textOf((await client.post(...modernCall(call))).messages[0].result)).toBe("at once");

  const legacy = new RawHttpClient(gateway);
  expect((await legacy.initialize({ ...WITH_TASKS, tasks: {} })).text).not.toContain("tasks");
  expect(textOf((await legacy.request("tools/call", call)).result)).toBe("at once");
  expect((await legacy.request("tasks/get", { taskId: "job-3" })).error.code).toBe(-32601);
});
