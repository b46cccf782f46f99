import { randomUUID } from "node:crypto";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { defineTool } from "../../src/index.js";
import { ending, openToolcard } from "./open.js";

async function open(input, keys = {}) {
  const ran = [];
  const run = (args) => void ran.push(args);
  const tools = [defineTool({ name: "t", description: "Does it.", risk: "write", input, run, ...keys })];
  return { ran, toolcard: await openToolcard({ tools }) };
}

const valibot = v.object({ sku: v.pipe(v.string(), v.trim()), count: v.number(), tenant: v.string() });

test.each([
  ["Valibot", valibot],
  ["Valibot, with its own converter", toStandardJsonSchema(valibot)],
  ["Zod Mini", mini.object({ sku: mini.string().check(mini.trim()), count: mini.number(), tenant: mini.string() })],
  ["Zod 3", z3.object({ sku: z3.string().trim(), count: z3.number(), tenant: z3.string() })],
  ["Zod, with an id", z.object({ sku: z.string().trim(), count: z.number(), tenant: z.string() }).meta({ id: "Item" })],
])("a schema of %s is listed, repaired, bound and enforced", async (_, input) => {
  const { ran, toolcard } = await open(input, { bind: { tenant: () => "acme" } });
  const [{ inputSchema }] = await toolcard.listTools();
  expect(inputSchema.properties).toEqual({ sku: { type: "string" }, count: { type: "number" } });
  expect(ending(await toolcard.call("t", { sku: "a", count: 1, colour: "red" }))).toBe("refused invalid_arguments");
  await toolcard.call("t", { sku: " a ", count: "2" });
  expect(ran).toEqual([{ sku: "a", count: 2, tenant: "acme" }]);
});

test("a schema that has no JSON Schema still checks the arguments, the bound ones too", async () => {
  const validate = async (value) => (value.sku && value.tenant ? { value } : { issues: [{ message: "Not so" }] });
  const input = { "~standard": { version: 1, vendor: "own", validate } };
  const { ran, toolcard } = await open(input, { bind: { tenant: () => "acme" } });
  expect(ending(await toolcard.call("t", {}))).toBe("refused invalid_arguments");
  await toolcard.call("t", { sku: "a" });
  expect(ran).toEqual([{ sku: "a", tenant: "acme" }]);
});

test("a default that a function makes is made anew for each call", async () => {
  const { ran, toolcard } = await open(z.object({ id: z.string().default(() => randomUUID()) }));
  await toolcard.call("t");
  await toolcard.call("t", { id: null });
  expect(new Set(ran.map(({ id }) => id.slice(0, 36))).size).toBe(2);
});

test.each([
  ["a Set", (id) => new Set([id])],
  ["a bigint", (id) => BigInt(id)],
])("a yes for one value that becomes %s does not admit another", async (_, transform) => {
  const { ran, toolcard } = await open(z.object({ id: z.string().transform(transform) }), { risk: "approval" });
  const { approval } = await toolcard.call("t", { id: "1" });
  expect((await toolcard.approvals())[0].args).toEqual({ id: "1" });
  await toolcard.approve(approval);
  expect(ending(await toolcard.call("t", { id: "2" }))).toBe("pending approval_pending");
  await toolcard.call("t", { id: "1" });
  expect(ran).toEqual([{ id: transform("1") }]);
});

test("a rule that is a function gets a date as a date", async () => {
  const rules = [{ deny: ({ args }) => args.day < new Date("2020-01-01") }];
  const { toolcard } = await open(z.object({ day: z.coerce.date() }), { rules });
  expect(ending(await toolcard.call("t", { day: "2019-05-05" }))).toBe("refused denied");
  expect(ending(await toolcard.call("t", { day: "2021-05-05" }))).toBe("completed");
});
