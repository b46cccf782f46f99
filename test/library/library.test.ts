import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { z } from "zod";
import { definePrompt, defineResource, defineTool, ToolError } from "../../src/index.js";
import { defer } from "../support/cleanup.js";
import { connectV1, connectV2 } from "../support/clients.js";
import { Workspace } from "../support/workspace.js";
import { ending, openToolcard, said } from "./open.js";

const ana = { user: { id: "ana", roles: ["staff"], tenant: "acme" } };
const tool = (keys) => defineTool({ name: "t", description: "Does it.", risk: "write", run: (args) => args, ...keys });

test("a call that needs a yes runs once after it", async () => {
  const ran = [];
  const toolcard = await openToolcard({
    tools: [tool({ input: z.object({ sku: z.string() }), risk: "approval", run: (args) => ran.push(args) })],
  });
  const { approval, status } = await toolcard.call("t", { sku: "harbor" }, ana);
  expect([status, ran]).toEqual(["pending", []]);
  await expect(toolcard.approve(approval, { user: { id: "ben" } })).rejects.toThrow("may not answer");
  await toolcard.approve(approval, ana);
  expect(ending(await toolcard.call("t", { sku: "harbor" }, ana))).toBe("completed");
  expect(ending(await toolcard.call("t", { sku: "harbor" }, ana))).toBe("pending approval_pending");
  expect(ran).toEqual([{ sku: "harbor" }]);
});

test("who, bind and rules may be functions, and the rules see what the handler gets", async () => {
  const toolcard = await openToolcard({
    tools: [
      tool({
        input: z.object({ code: z.string().trim(), count: z.number().default(1) }),
        who: ({ user }) => user.roles.includes("staff"),
        bind: { tenant: ({ user }) => user.tenant },
        rules: [{ deny: ({ args }) => args.code === "X", message: "Not X." }],
      }),
    ],
  });
  expect((await toolcard.call("t", { code: " a ", count: "2" }, ana)).result.structuredContent).toEqual({
    code: "a",
    count: 2,
    tenant: "acme",
  });
  expect(said(await toolcard.call("t", { code: " X " }, ana))).toBe("Refused: Not X.");
  expect(ending(await toolcard.call("t", { code: "a", tenant: "globex" }, ana))).toBe("refused invalid_arguments");
  expect(ending(await toolcard.call("t", { code: "a" }, { user: { id: "bo", roles: ["staff"] } }))).toBe(
    "refused rule_error",
  );
  expect(ending(await toolcard.call("t", { code: "a" }))).toBe("refused unknown_tool");
  expect(await toolcard.listTools()).toEqual([]);
  expect(Object.keys((await toolcard.listTools(ana))[0].inputSchema.properties)).toEqual(["code", "count"]);
});

test.each([
  ["throws", () => JSON.parse("secret")],
  ["is async", async () => false],
  ["gives nothing", () => {}],
])("a rule that %s refuses", async (_, deny) => {
  const outcome = await (await openToolcard({ tools: [tool({ rules: [{ deny }] })] })).call("t");
  expect(ending(outcome)).toBe("refused rule_error");
  expect(said(outcome)).not.toContain("secret");
});

test("only a ToolError reaches the model; any other exception goes to the log", async () => {
  const run = ({ known }) => {
    throw known ? new ToolError("Out of stock.") : new Error("db password wrong");
  };
  const toolcard = await openToolcard({
    tools: [tool({ input: { type: "object", properties: { known: { type: "boolean" } } }, run })],
  });
  expect(said(await toolcard.call("t", { known: true }))).toBe("Out of stock.");
  const outcome = await toolcard.call("t", {});
  expect([ending(outcome), said(outcome).includes(outcome.call), said(outcome).includes("password")]).toEqual([
    "failed tool_error",
    true,
    false,
  ]);
  expect(toolcard.logged.join()).toContain("db password wrong");
});

test("a handler gets the user, reports progress and hears of a cancellation", async () => {
  const controller = new AbortController();
  let heard;
  const run = (_args, { user, progress, signal }) => {
    heard = once(signal, "abort");
    progress(1, 2, user.id);
    return new Promise(() => {});
  };
  const toolcard = await openToolcard({ tools: [tool({ run })] });
  const reports = [];
  const onProgress = (report) => reports.push(report) && setImmediate(() => controller.abort());
  expect(ending(await toolcard.call("t", {}, { ...ana, signal: controller.signal, onProgress }))).toBe(
    "unknown cancelled",
  );
  await heard;
  expect(reports).toEqual([{ progress: 1, total: 2, message: "ana" }]);
});

test.each([
  [{ name: "my tool" }, /Tool "my tool": "name" must be/],
  [{ run: undefined }, /Tool "t": "run" must be a function/],
  [{ input: z.string() }, /Tool "t": "input" must describe an object/],
  [{ risk: "readonly" }, /^Tool "t": "risk" is wrong: "readonly".*Did you mean "read"\?$/],
  [{ limit: [] }, /Tool "t": .*"limit" is not a key here. Did you mean "limits"/],
  [{ rules: [{ deny: "args." }] }, /Tool "t": "rules.0.deny" is wrong/],
  [{ inputSchema: {} }, /^Tool "t": "inputSchema" is not a key here. Did you mean "input"\?$/],
  [{ timeout: 5000 }, /^Tool "t": "timeout" is wrong: "5000" is not a duration. Write .* 7d\.$/],
  [{ approval: { shows: "x" } }, /^Tool "t": "approval.shows" is not a key here. Did you mean "show"\?$/],
  [{ hidden: 1, rules: [3] }, /^Tool "t": "hidden" must be true or false.*\nTool "t": "rules.0" must be a map/],
  [{ risk: "guarded" }, /Tool "t": "risk".*rule or limit/],
])("the wrong definition %j throws when it is defined", (keys, message) => {
  expect(() => tool(keys)).toThrow(message);
});

test("a key under another library's name is pointed to ours", () => {
  const named = { name: "t", description: "Does it." };
  expect(() => defineTool({ ...named, execute() {} })).toThrow(`"execute" is not a key here. Did you mean "run"?`);
  expect(() => definePrompt({ ...named, argsSchema: {}, get() {} })).toThrow(`Did you mean "input"?`);
  expect(() => defineResource({ ...named, uri: "a:b", read() {}, rules: [] })).toThrow(/"rules" is not.*who/);
});

test("the config's cards apply on top of a tool's own", async () => {
  const toolcard = await openToolcard({
    tools: [tool({})],
    config: { tools: { "*": { limits: [{ calls: 1, per: "1h" }] } } },
  });
  expect([ending(await toolcard.call("t")), ending(await toolcard.call("t"))]).toEqual(["completed", "refused limit"]);
});

test("mounted in a Node server, it serves tools, resources and prompts, and tells clients of changes", async () => {
  const page = defineResource({
    name: "product",
    uri: "shop://products/{sku}",
    read: ({ sku }) => (sku === "harbor" ? "A sofa." : undefined),
  });
  const plan = definePrompt({
    name: "plan",
    input: z.object({ room: z.string() }),
    get: ({ room }) => `Plan the ${room}.`,
  });
  const secret = definePrompt({ name: "secret", who: "'staff' in user.roles", get: () => "Hidden." });
  const toolcard = await openToolcard({ resources: [page], prompts: [plan, secret] });
  const server = createServer(toolcard.handler).listen(0, "127.0.0.1");
  defer(() => void server.close());
  await once(server, "listening");
  const target = { url: `http://127.0.0.1:${server.address().port}/any/path` };

  for (const client of [await connectV1(target), await connectV2(target)]) {
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([{ name: "product" }]);
    expect((await client.readResource({ uri: "shop://products/harbor" })).contents[0].text).toBe("A sofa.");
    await expect(client.readResource({ uri: "shop://products/none" })).rejects.toThrow("no such resource");
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual(["plan"]);
    expect((await client.getPrompt({ name: "plan", arguments: { room: "hall" } })).messages[0].content.text).toBe(
      "Plan the hall.",
    );
    await expect(client.getPrompt({ name: "plan" })).rejects.toMatchObject({ code: -32602 });
    await expect(client.getPrompt({ name: "secret" })).rejects.toThrow("Unknown prompt");
  }

  const heard = [];
  const client = await connectV1(target);
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  expect((await client.listTools()).tools).toEqual([]);
  toolcard.add(tool({ run: () => "Done it." }));
  expect((await client.callTool({ name: "t" })).content[0].text).toBe("Done it.");
  await expect.poll(() => heard).toContain("notifications/tools/list_changed");
  expect(toolcard.remove("t")).toBe(true);
  await expect(client.callTool({ name: "t" })).rejects.toMatchObject({ code: -32602 });
});

test("a handler can spread its context, and cannot change its user for later calls", async () => {
  const run = (_args, context) => void context.user.roles.push("admin") ?? Object.keys({ ...context }).sort();
  const toolcard = await openToolcard({ tools: [tool({ run, rules: [{ deny: "'admin' in user.roles" }] })] });
  await toolcard.call("t", {}, ana);
  expect((await toolcard.call("t", {}, ana)).result.structuredContent).toEqual(["call", "progress", "signal", "user"]);
});

test("arguments that are too deep or not JSON are refused, and a result that is too large is withheld", async () => {
  const bounds = { nesting: 8, message_bytes: 2048 };
  const toolcard = await openToolcard({ tools: [tool({ input: { type: "object" } })], config: { bounds } });
  expect(said(await toolcard.call("t", { a: [[[[[[[[]]]]]]]] }))).toContain("more than 8 levels");
  expect(ending(await toolcard.call("t", { a: 1n }))).toBe("refused invalid_arguments");
  expect(ending(await toolcard.call("t", { a: "é".repeat(600) }))).toBe("completed too_large");
});

test("a misspelled option or a user that is none throws", async () => {
  await expect(openToolcard({ confg: "toolcard.yaml" })).rejects.toThrow('no option "confg"');
  const toolcard = await openToolcard();
  await expect(toolcard.call("t", {}, { user: null })).rejects.toThrow("needs an id");
});

test("what a toolset refuses by itself runs nothing, and is on the record too", async () => {
  const space = new Workspace({ store: "store.db" });
  const toolcard = await openToolcard({ space, tools: [tool({}), tool({ name: "unoffered" })] });
  const calls = [
    ["t", `{"a":`],
    ["unoffered", "{}"],
    ["made_up", "{}"],
  ];
  const tool_calls = calls.map(([name, text]) => ({ id: name, type: "function", function: { name, arguments: text } }));
  await (await toolcard.toolset("openai", { only: ["t"] })).run({
    choices: [{ message: { role: "assistant", tool_calls } }],
  });
  const recorded = (await space.json("log")).map(({ tool, status, code }) => `${tool} ${status} ${code}`);
  expect(recorded.toSorted()).toEqual([
    "made_up refused unknown_tool",
    "t refused invalid_arguments",
    "unoffered refused unknown_tool",
  ]);
});

test("a value that JSON would silently lose is refused, and no default runs in its place", async () => {
  const ran = [];
  const input = z.object({ n: z.any().default(3) });
  const space = new Workspace({ store: "store.db" });
  const toolcard = await openToolcard({ space, tools: [tool({ input, run: ({ n }) => ran.push(n) })] });
  const lost = [
    [Number.NaN, `"n" is NaN`],
    [{ lines: [{ sum: -1 / 0 }] }, `"n.lines.0.sum" is -Infinity`],
    [Object(1 / 0), `"n" is Infinity`],
    [{ toJSON: () => Number.NaN }, `"n" is NaN`],
    [new Date("never"), `"n" is an invalid Date`],
    [[1, undefined], `"n.1" is undefined`],
    [new Array(1), `"n.0" is undefined`],
    [() => 1, `"n" is a function`],
    [Symbol("n"), `"n" is a symbol`],
    [new Set([1]), `"n" is a Set`],
    [Promise.resolve(1), `"n" is a Promise`],
  ];
  for (const [n, words] of lost) {
    const outcome = await toolcard.call("t", { n });
    expect([ending(outcome), said(outcome)]).toEqual(["refused invalid_arguments", expect.stringContaining(words)]);
  }
  expect(ending(await toolcard.call("t", Number.NaN))).toBe("refused invalid_arguments");
  expect(ending(await toolcard.call("other", { n: Number.NaN }))).toBe("refused unknown_tool");
  expect(await space.json("log", "--code", "invalid_arguments")).toHaveLength(lost.length + 1);

  for (const n of [undefined, new Date(0), [null, 0]]) await toolcard.call("t", { n });
  expect(ran).toEqual([3, "1970-01-01T00:00:00.000Z", [null, 0]]);
});

test("users with an empty tenant have none, so they share no once key", async () => {
  const toolcard = await openToolcard({
    tools: [
      tool({ once: { key: "'k'" }, run: (_args, { user }) => user.id }),
      tool({ name: "bound", bind: { tenant: "user.tenant" } }),
    ],
    config: { users: { c: { tenant: "" }, d: { tenant: `\${TOOLCARD_TEST_UNSET:-}` } } },
  });
  for (const user of [{ id: "a", tenant: "" }, { id: "b", tenant: "" }, { id: "c" }, { id: "d" }]) {
    expect(said(await toolcard.call("t", {}, { user }))).toBe(user.id);
    expect(ending(await toolcard.call("bound", {}, { user }))).toBe("refused rule_error");
  }
  await expect(toolcard.call("t", {}, { user: { id: "e", tenant: Number.NaN } })).rejects.toThrow("must be text");
});
