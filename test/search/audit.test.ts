import { expect, test } from "vitest";
import { Workspace } from "../support/workspace.js";

const space = new Workspace();
const shop = space.scripted("shop", { tools: { buy: {} } });
space.configure({ catalog: { mode: "search" }, servers: { shop: { ...shop.entry, risk: "write" } } });

test("a dry run through call_tool explains the real tool's decision", async () => {
  expect(await space.json("call", "call_tool", '{"name":"shop_buy"}', "--dry-run")).toMatchObject([
    { verdict: "allow", tool: "shop/buy", risk: "write" },
  ]);
});

test("a write that call_read_tool refused is no difference in a replay", async () => {
  expect((await space.run("call", "call_read_tool", '{"name":"shop_buy"}')).status).toBe(1);
  expect(await space.json("replay", "--against", "toolcard.yaml")).toEqual([]);
});
