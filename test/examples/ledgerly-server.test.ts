import { expect, test } from "vitest";
import { connectV1 } from "../support/clients.js";
import { Ledgerly } from "../support/examples.js";

test("on its own the server guards nothing, so its refunds table shows all that reached it", async () => {
  const ledgerly = new Ledgerly();
  const env = { LEDGERLY_EXPORT_STEP_MS: "0" };
  const client = await connectV1({ command: process.execPath, args: [ledgerly.path("server.mjs")], env });
  const call = async (name, args) =>
    (await client.callTool({ name, arguments: { tenant_id: "acme", ...args } })).structuredContent;

  await call("issue_refund", { invoice_id: 4471, amount: 5000 });
  await call("issue_refund", { invoice_id: 4471, amount: 5000 });
  expect(ledgerly.paid()).toEqual([5000, 5000]);
  expect(await call("get_invoice", { tenant_id: "globex", invoice_id: 5001 })).toMatchObject({ card: "amex 0005" });
  await call("change_plan", { customer_id: "cus_101", plan: "staff", starts: "now" });
  expect(await call("read_subscription", { customer_id: "cus_101" })).toMatchObject({ plan: "staff", price: 0 });
  expect(await call("export_data", { customer_id: "cus_101" })).toMatchObject({ refunds: { length: 2 } });
  expect(await call("search_refund_policy", { query: '"charged" twice*' })).toMatchObject({
    documents: { 0: { title: "Duplicate charges" } },
  });
  expect(await call("search_refund_policy", { query: "?" })).toEqual({ documents: [] });
  expect(await call("delete_account", { customer_id: "cus_101" })).toMatchObject({ status: "deleted" });
});
