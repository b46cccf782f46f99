import { expect, test } from "vitest";
import { createToolcard, defineTool } from "../../src/index.js";
import { openToolcard } from "../library/open.js";
import { defer } from "../support/cleanup.js";
import { Workspace } from "../support/workspace.js";

const input = {
  type: "object",
  properties: { sku: { type: "string" }, name: { type: "string" } },
  oneOf: [{ required: ["sku"] }, { required: ["name"] }],
};

test("a model's call is checked against the original schema, as its user, and waits for a yes", async () => {
  const cart: unknown[] = [];
  const tools = [
    defineTool({
      name: "add",
      description: "Adds.",
      input,
      risk: "approval",
      run: (args, { user }) => cart.push([user.id, args]),
    }),
    defineTool({
      name: "audit",
      description: "Audits.",
      input,
      risk: "read",
      who: "'staff' in user.roles",
      run: () => "",
    }),
  ];
  const toolcard = await createToolcard({ tools, config: { store: new Workspace().path("store.db") } });
  defer(() => toolcard.close());
  const reports: { code?: string; approval?: string }[] = [];
  const user = { id: "ana" };
  const toolset = await toolcard.toolset("openai", { user, strict: true, onCall: (report) => reports.push(report) });
  const run = (args: object) =>
    toolset.run({
      choices: [{ message: { tool_calls: [{ id: "c", function: { name: "add", arguments: JSON.stringify(args) } }] } }],
    });
  expect(toolset.tools.map((tool) => tool.function)).toMatchObject([{ name: "add", strict: true }]);

  await run({ sku: "harbor", name: "Harbor" });
  await run({ sku: "harbor", name: null });
  expect([reports.map(({ code }) => code), cart]).toEqual([["invalid_arguments", "approval_pending"], []]);
  await toolcard.approve(reports[1]?.approval, { user });
  await run({ sku: "harbor", name: null });
  expect(cart).toEqual([["ana", { sku: "harbor" }]]);
});

test("a listener that fails costs the model no result", async () => {
  const pay = defineTool({ name: "pay", description: "Pays.", risk: "write", run: () => "Paid." });
  const toolcard = await openToolcard({ tools: [pay] });
  const { run } = await toolcard.toolset("anthropic", { onCall: () => Promise.reject(new Error("No screen.")) });
  const results = await run({ content: [{ type: "tool_use", id: "t", name: "pay", input: {} }] });
  expect(JSON.stringify(results)).toContain("Paid.");
  await expect.poll(() => toolcard.logged).toEqual([expect.stringContaining("No screen.")]);
});
