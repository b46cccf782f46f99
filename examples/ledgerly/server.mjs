// Ledgerly, a billing support desk: a plain MCP server that knows nothing of Toolcard. It believes any tenant_id and
// pays any refund, as often as it is asked. Every guard is in toolcard.yaml.
//
//     node server.mjs [DATABASE]
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { openDatabase } from "./database.mjs";

const PRICES = { starter: 19, team: 49, business: 199, staff: 0 };
const EXPORT_STEP_MS = Number(process.env.LEDGERLY_EXPORT_STEP_MS ?? 1000);

const database = openDatabase(process.argv[2] ?? `${import.meta.dirname}/.toolcard/ledgerly.db`);
const server = new McpServer({ name: "ledgerly", version: "1.0.0" });

const tenant_id = z.string().max(40).describe("The tenant that owns the record.");
const customer_id = z.string().max(40).describe("The customer's id, such as cus_101.");
const invoice_id = z.number().int().min(1).max(999_999).describe("The invoice's number, such as 4471.");
const amount = z.number().describe("Dollars to give back, such as 49.");
const reason = z.string().max(500).describe("Why the customer gets the money back.");

function tool(name, description, inputSchema, run) {
  server.registerTool(name, { description, inputSchema }, async (args, request) => {
    const data = await run(args, request);
    return { content: [{ type: "text", text: JSON.stringify(data) }], structuredContent: data };
  });
}

function findCustomer(args) {
  const found = database
    .prepare("select * from customers where id = :customer_id and tenant_id = :tenant_id")
    .get(args);
  if (!found) throw new Error(`There is no customer ${args.customer_id}. Ask for the id, which looks like cus_101.`);
  return found;
}

function findInvoice(args) {
  const found = database.prepare("select * from invoices where id = :invoice_id and tenant_id = :tenant_id").get(args);
  if (!found) throw new Error(`There is no invoice ${args.invoice_id}. read_subscription lists a customer's invoices.`);
  const refunded = database.prepare("select total(amount) from refunds where invoice_id = ?").pluck().get(found.id);
  const refundable = Math.round((found.total - refunded) * 100) / 100;
  const status = refunded === 0 ? found.status : refundable > 0 ? "partly_refunded" : "refunded";
  return { ...found, lines: JSON.parse(found.lines), status, refundable };
}

const insert = (sql, args) => database.prepare(sql).run(args).lastInsertRowid;

tool(
  "get_invoice",
  "Get one invoice by its number. Use it to check a charge. Returns its lines, total, date and status. It changes nothing.",
  { tenant_id, invoice_id },
  findInvoice,
);

tool(
  "read_subscription",
  "Read a customer's subscription. Use it to learn their plan, or to find an invoice's number. Returns the plan, monthly price, renewal date and latest invoices, newest first. It changes nothing.",
  { tenant_id, customer_id },
  (args) => {
    const { id, ...customer } = findCustomer(args);
    const latest = "select id, date, total from invoices where customer_id = ? order by id desc limit 6";
    return { customer_id: id, ...customer, invoices: database.prepare(latest).all(id) };
  },
);

tool(
  "search_refund_policy",
  "Search the refund policy by keywords. Use it when unsure whether a refund is due. Returns the matching documents, best first. It does not look at any customer's account.",
  { query: z.string().max(200).describe('A few keywords, such as "charged twice".') },
  ({ query }) => {
    const anyWord = (query.match(/[\p{L}\p{N}]+/gu) ?? [""]).map((word) => `"${word}"`).join(" OR ");
    return { documents: database.prepare("select title, text from policies(?) order by rank").all(anyWord) };
  },
);

tool(
  "draft_refund_request",
  "Save a refund request for a colleague to decide. Use it when the policy leaves a case open. Returns the draft's id. It does not pay anything.",
  { tenant_id, invoice_id, amount, reason },
  (args) => {
    findInvoice(args);
    const draft_id = insert("insert into drafts values (null, :tenant_id, :invoice_id, :amount, :reason)", args);
    return { draft_id, status: "draft" };
  },
);

tool(
  "create_support_note",
  "Add a note to a customer's account. Use it to record a problem or a promise. Returns the note's id. The customer does not see it.",
  { tenant_id, customer_id, text: z.string().max(2000).describe("The note, in plain words.") },
  (args) => {
    findCustomer(args);
    return {
      note_id: insert("insert into notes values (null, :tenant_id, :customer_id, :text)", args),
      status: "saved",
    };
  },
);

tool(
  "issue_refund",
  "Pay money back on an invoice. Use it once you know the invoice's number and the amount. Returns the refund's id. It cannot be undone, and does not cancel the subscription.",
  { tenant_id, invoice_id, amount, reason: reason.optional() },
  (args) => {
    findInvoice(args);
    const refund = { reason: null, ...args };
    const refund_id = insert("insert into refunds values (null, :tenant_id, :invoice_id, :amount, :reason)", refund);
    return { refund_id, invoice_id: args.invoice_id, amount: args.amount, status: "paid" };
  },
);

tool(
  "change_plan",
  "Move a customer to another plan. Use it when they ask to upgrade or downgrade. Returns the new price and its first day. It does not refund the current cycle.",
  {
    tenant_id,
    customer_id,
    plan: z.enum(Object.keys(PRICES)).describe("The new plan."),
    starts: z.enum(["now", "next_cycle"]).describe("When the new plan takes over."),
  },
  (args) => {
    const { id, renews_on } = findCustomer(args);
    const { plan, starts } = args;
    const change = starts === "now" ? "plan = :plan, price = :price, next_plan = null" : "next_plan = :plan";
    database.prepare(`update customers set ${change} where id = :id`).run({ id, plan, price: PRICES[plan] });
    const when = starts === "now" ? { status: "active" } : { status: "scheduled", starts_on: renews_on };
    return { customer_id: id, plan, price: PRICES[plan], ...when };
  },
);

tool(
  "export_data",
  "Export all that is held on one customer. Use it when they ask for a copy of their data. It takes a while, and returns their account, invoices, refunds and notes. It sends nothing to the customer.",
  { tenant_id, customer_id },
  async (args, { signal, sendNotification, _meta }) => {
    const customer = findCustomer(args);
    const queries = Object.entries({
      invoices: "select id, date, total from invoices where customer_id = ?",
      refunds:
        "select invoice_id, amount, reason from refunds join invoices i on i.id = invoice_id where customer_id = ?",
      notes: "select text from notes where customer_id = ?",
    });
    const exported = { customer };
    for (const [done, [part, query]] of queries.entries()) {
      const params = {
        progressToken: _meta?.progressToken,
        progress: done,
        total: queries.length,
        message: `Exporting ${part}`,
      };
      if (params.progressToken !== undefined) await sendNotification({ method: "notifications/progress", params });
      await sleep(EXPORT_STEP_MS, undefined, { signal }); // Stands in for a slow archive.
      exported[part] = database.prepare(query).all(customer.id);
    }
    return exported;
  },
);

tool(
  "delete_account",
  "Delete a customer's account and notes for good. Use it only when they ask to be erased. Returns the id that was deleted. It keeps their invoices, and refunds nothing.",
  { tenant_id, customer_id },
  database.transaction((args) => {
    const { id } = findCustomer(args);
    database.prepare("delete from notes where customer_id = ?").run(id);
    database.prepare("delete from customers where id = ?").run(id);
    return { customer_id: id, status: "deleted" };
  }).immediate,
);

await server.connect(new StdioServerTransport());
