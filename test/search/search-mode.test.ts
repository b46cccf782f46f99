import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { connectV1, connectV2, outcomeOf, textOf } from "../support/clients.js";
import { Workspace } from "../support/workspace.js";

const described = (description, properties = {}, more = {}) => ({
  definition: { description, inputSchema: { type: "object", properties } },
  ...more,
});

const space = new Workspace();
const billing = space.scripted("billing", {
  tools: {
    get_invoice: described("Get one invoice.", { id: { type: "string" }, tenant: { type: "string" } }),
    issue_refund: described("Refund a charge.", { amount: { type: "number" }, card: { type: "string" } }),
    close_account: described("Close an account."),
    export_ledger: described("Export the ledger.", {}, { text: "exported" }),
    rebuild_totals: described("Rebuild the totals.", {}, { progress: { steps: 2 }, delayMs: 50 }),
    read_internals: described("Read the internals of an invoice."),
  },
});
const payroll = space.scripted("payroll", { tools: { get_salary: described("Get a salary, as on an invoice.") } });
const config = {
  catalog: { mode: "search", pinned: ["billing/get_invoice", "payroll/*"] },
  users: {
    ana: { token: "ana-0123456789abcdef", tenant: "acme" },
    fin: { token: "fin-0123456789abcdef", tenant: "acme", roles: ["finance"] },
  },
  servers: {
    billing: { ...billing.entry, risk: "write" },
    payroll: { ...payroll.entry, risk: "read", who: "'finance' in user.roles" },
  },
  tools: {
    "billing/get_invoice": { risk: "read", bind: { tenant: "user.tenant" }, guide: "Ids start with in_." },
    "billing/issue_refund": {
      rules: [{ deny: "args.amount > 100", message: "Refund at most 100." }],
      log: { omit: ["card"] },
    },
    "billing/close_account": { risk: "approval" },
    "billing/export_ledger": { background: true },
    "billing/read_internals": { risk: "read", hidden: true },
  },
};
space.configure(config);
const gateway = await space.serveHttp();
const ana = await connectV1(gateway, { token: config.users.ana.token });
const fin = await connectV2(gateway, { token: config.users.fin.token });

const search = async (client, args) =>
  (await client.callTool({ name: "search_tools", arguments: args })).structuredContent;
const found = async (client, args) => (await search(client, args)).tools.map(({ name }) => name);
const through = (door, name, args?, client = ana) =>
  client.callTool({ name: door, arguments: { name, arguments: args } });

test("the list holds the gateway's tools and the pinned tools that the user may see", async () => {
  const { tools } = await ana.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]).sort()).toEqual([
    ["billing_get_invoice", true],
    ["call_read_tool", true],
    ["call_tool", false],
    ["manage_task", false],
    ["search_tools", true],
  ]);
  expect((await fin.listTools()).tools.map(({ name }) => name)).toContain("payroll_get_salary");
});

test("a hit is the tool as the list gives it, and its guide comes along", async () => {
  const { tools, guides } = await search(ana, { query: "invoice", limit: 1 });
  const listed = (await ana.listTools()).tools.find(({ name }) => name === "billing_get_invoice");
  expect(tools).toEqual([listed]);
  expect(Object.keys(tools[0].inputSchema.properties)).toEqual(["id"]);
  expect(guides).toEqual({ billing_get_invoice: "Ids start with in_." });
});

test("what a user may not see is not found, counted or described", async () => {
  expect(await found(ana, { query: "invoice salary internals" })).toEqual(["billing_get_invoice"]);
  expect(await found(fin, { query: "salary" })).toEqual(["payroll_get_salary"]);
  const about = async (client) =>
    (await client.listTools()).tools.find(({ name }) => name === "search_tools").description;
  expect(await about(ana)).toContain("billing: 5 tools");
  expect(await about(fin)).toContain("payroll: 1 tool");
  const told = [await about(ana), (await search(ana, { query: "salary", server: "payrol" })).advice].join();
  expect(told).not.toMatch(/payroll|salary|internals/);
});

test("a search can be narrowed to a server, and an empty one lists it", async () => {
  expect(await found(fin, { query: "invoice", server: "payroll" })).toEqual(["payroll_get_salary"]);
  expect(await found(fin, { query: "", server: "billing" })).toHaveLength(5);
  expect((await search(fin, { query: "invoice", server: "biling" })).advice).toContain(`Did you mean "billing"?`);
});

test.each([
  [" ", "The query is empty"],
  ["xqzvw", "No tool matches"],
])("the query %j gets advice and the groups", async (query, advice) => {
  expect(await search(ana, { query })).toEqual({
    tools: [],
    advice: expect.stringMatching(`^${advice}[^]*billing: 5`),
  });
});

test("call_read_tool runs a read under its card, and refuses a write", async () => {
  const read = await through("call_read_tool", "billing_get_invoice", '{"id":"in_1"}');
  expect(read.structuredContent).toEqual({ id: "in_1", tenant: "acme" });
  const write = await through("call_read_tool", "billing_issue_refund", { amount: 1 });
  expect(outcomeOf(write)).toMatchObject({ status: "refused", code: "denied" });
  const nested = await through("call_read_tool", "call_tool", {
    name: "billing_issue_refund",
    arguments: { amount: 1 },
  });
  expect(outcomeOf(nested).code).toBe("invalid_arguments");
  expect(billing.calls("issue_refund")).not.toContainEqual({ amount: 1 });
});

test("call_tool obeys the real tool's rules, and the record names that tool and omits what its card omits", async () => {
  expect(textOf(await through("call_tool", "billing_issue_refund", { amount: 101 }))).toContain("at most 100");
  await through("call_tool", "billing_issue_refund", { amount: 7, card: "4111-one" });
  await ana.callTool({ name: "call_tool", arguments: { name: "billing_issue_refund", card: "4111-two" } });
  expect(billing.calls("issue_refund")).toEqual([{ amount: 7, card: "4111-one" }]);
  const log = (await space.json("log")).slice(-3);
  expect(log.map(({ tool, status }) => [tool, status])).toEqual([
    ["billing/issue_refund", "refused"],
    ["billing/issue_refund", "completed"],
    ["call_tool", "refused"],
  ]);
  expect(JSON.stringify(log)).not.toContain("4111-");
});

test.each(["payroll_get_salary", "billing_read_internals", "nothing"])(
  "%s does not exist through either tool",
  async (name) => {
    for (const door of ["call_tool", "call_read_tool"])
      await expect(through(door, name, {})).rejects.toMatchObject({ code: -32602 });
    expect([...payroll.calls(), ...billing.calls("read_internals")]).toEqual([]);
  },
);

test("an approval waits, or is asked for in a form in either era", async () => {
  expect(outcomeOf(await through("call_tool", "billing_close_account")).code).toBe("approval_pending");
  expect(billing.calls("close_account")).toEqual([]);
  const yes = async () => ({ action: "accept", content: { confirm: true } });
  const options = { token: config.users.fin.token, capabilities: { elicitation: { form: {} } } };
  const legacy = await connectV1(gateway, {
    ...options,
    prepare: (c) => c.setRequestHandler(ElicitRequestSchema, yes),
  });
  const modern = await connectV2(gateway, {
    ...options,
    prepare: (c) => c.setRequestHandler("elicitation/create", yes),
  });
  for (const client of [legacy, modern])
    expect(outcomeOf(await through("call_tool", "billing_close_account", {}, client)).status).toBe("completed");
  expect(billing.calls("close_account")).toHaveLength(2);
});

test("progress reaches the caller", async () => {
  const heard = [];
  const params = { name: "call_tool", arguments: { name: "billing_rebuild_totals" } };
  await ana.callTool(params, undefined, { onprogress: ({ progress }) => heard.push(progress) });
  expect(heard).toHaveLength(2);
});

test("a background tool becomes a task", async () => {
  const { task_id } = (await through("call_tool", "billing_export_ledger")).structuredContent;
  expect(textOf(await ana.callTool({ name: "manage_task", arguments: { task_id, wait_seconds: 50 } }))).toContain(
    "exported",
  );
});

test("the kill switch stops the real tool, and call_tool itself", async () => {
  for (const pattern of ["billing/rebuild_totals", "call_tool"]) {
    await space.run("disable", pattern);
    expect(outcomeOf(await through("call_tool", "billing_rebuild_totals")).code).toBe("disabled");
    await space.run("enable", pattern);
  }
});

test("the command ranks for a user, and exits with 1 and advice when nothing matches", async () => {
  expect(await space.json("search", "refund", "a", "charge", "--user", "ana", "--limit", "1")).toEqual([
    { id: "billing/issue_refund", name: "billing_issue_refund", score: 1 },
  ]);
  expect(await space.run("search", "salary", "--user", "ana")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("No tool matches"),
  });
  expect(await space.run("search", "x", "--limit", "0")).toMatchObject({ status: 2 });
});
