import { beforeAll, describe, expect, test } from "vitest";
import { connectV1, connectV2, outcomeOf, textOf } from "../support/clients.js";
import { Ledgerly, tokenOf } from "../support/examples.js";

const ledgerly = new Ledgerly();
let gateway;
beforeAll(async () => {
  gateway = await ledgerly.serveHttp();
});

async function deskOf(user: string, connect = connectV1) {
  const client = await connect(gateway, { token: tokenOf(user) });
  return { client, call: (name, args) => client.callTool({ name, arguments: args }) };
}

test("the cards pass their own tests", async () => {
  expect(await ledgerly.run("test")).toMatchObject({ status: 0 });
});

describe.each([
  ["legacy", connectV1],
  ["modern", connectV2],
] as const)("a %s client", (_era, connect) => {
  test("gets an invoice without its card or risk score, and only its own tenant's", async () => {
    const ana = await deskOf("ana", connect);
    const invoice = await ana.call("get_invoice", { invoice_id: 4470 });
    expect(Object.keys(invoice.structuredContent).sort()).toEqual(["date", "lines", "status", "total"]);
    expect(JSON.parse(textOf(invoice))).toEqual(invoice.structuredContent);

    expect(textOf(await ana.call("get_invoice", { invoice_id: 5001 }))).toContain("There is no invoice 5001");
    for (const key of ["tenant_id", "Tenant_ID"]) {
      const result = await ana.call("get_invoice", { invoice_id: 5001, [key]: "globex" });
      expect(outcomeOf(result).code).toBe("invalid_arguments");
    }
    const gus = await deskOf("gus", connect);
    expect((await gus.call("get_invoice", { invoice_id: 5001 })).structuredContent).toMatchObject({ total: 199 });
  });

  test("sees only the tools of its roles, and no bound parameter", async () => {
    const listOf = async (user) => (await (await deskOf(user, connect)).client.listTools()).tools;
    const [ana, fin, max] = [await listOf("ana"), await listOf("fin"), await listOf("max")];
    const beyond = (tools, others) =>
      tools.map(({ name }) => name).filter((name) => !others.some((t) => t.name === name));
    expect(beyond(max, ana)).toEqual(["export_data", "delete_account"]);
    expect(beyond(ana, fin)).toEqual(["draft_refund_request", "create_support_note", "issue_refund", "change_plan"]);
    expect(JSON.stringify(max)).not.toMatch(/tenant_id|"starts"/);
    const { call } = await deskOf("ana", connect);
    await expect(call("delete_account", { customer_id: "cus_101" })).rejects.toMatchObject({ code: -32602 });
  });
});

test.each([
  ["no reason", { invoice_id: 4471, amount: 10 }, "denied"],
  ["a blank reason", { invoice_id: 4471, amount: 10, reason: " \n" }, "denied"],
  ["a cent over the charge", { invoice_id: 4471, amount: 49.01, reason: "x" }, "denied"],
  ["too much, written as text", { invoice_id: 4471, amount: "5000", reason: "x" }, "denied"],
  ["a negative amount", { invoice_id: 4471, amount: -5, reason: "x" }, "invalid_arguments"],
  ["no amount", { invoice_id: 4471, reason: "x" }, "invalid_arguments"],
  ["a second amount in another case", { invoice_id: 4471, amount: 1, Amount: 900, reason: "x" }, "invalid_arguments"],
  ["another tenant's invoice", { invoice_id: 5001, amount: 10, reason: "x" }, "rule_error"],
])("a refund with %s pays nothing", async (_what, args, code) => {
  const { call } = await deskOf("ana");
  expect(outcomeOf(await call("issue_refund", args))).toMatchObject({ status: "refused", code });
  expect(ledgerly.paid()).toEqual([]);
});

test("a plan comes from the fixed list, and starts with the next cycle", async () => {
  const { call } = await deskOf("ana");
  const refused = await call("change_plan", { customer_id: "cus_101", plan: "staff" });
  expect(textOf(refused)).toMatch(/starter.*team.*business/);
  await call("change_plan", { customer_id: "cus_101", plan: "business" });
  const stored = ledgerly.sql("select plan, next_plan from customers where id = 'cus_101'");
  expect(stored).toEqual([{ plan: "team", next_plan: "business" }]);
});

test("an account is deleted only after a yes from finance", async () => {
  const { call } = await deskOf("max");
  const remaining = () => ledgerly.sql("select id from customers where id = 'cus_103'");
  const { approval } = outcomeOf(await call("delete_account", { customer_id: "cus_103" }));
  expect(await ledgerly.run("approve", approval, "--user", "ana")).toMatchObject({ status: 1 });
  await call("delete_account", { customer_id: "cus_103" });
  expect(remaining()).toHaveLength(1);
  await ledgerly.json("approve", approval, "--user", "fin");
  await call("delete_account", { customer_id: "cus_103" });
  expect(remaining()).toEqual([]);
});
