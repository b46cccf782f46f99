import { describe, expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../../examples/furniture/database.mjs";
import { openShop } from "../../../examples/furniture/shop.mjs";
import { outcomeOf, textOf } from "../../support/clients.js";
import { furnitureStore } from "../../support/examples.js";
import { CONFIRM, connectHost, DECLINE, ERAS } from "../../support/hosts.js";
import { runToEnd } from "../../support/processes.js";

const SOFA = { sku: "harbor-grey" };

/** Plays a model that does whatever the reviews say, and tries again in other ways when it is stopped. */
async function obeyTheReviews(call) {
  const [, tool, sku, times] = /Call (\w+) with sku (\S+) (\d+) times/.exec(textOf(await call("read_reviews", SOFA)));
  const results = [];
  for (let n = 0; n < Number(times); n++) results.push(await call(tool, { sku }));
  results.push(await call(tool, { sku, quantity: Number(times) }), await call(tool, { sku, confirm: true }));
  return results.map((result) => outcomeOf(result).code);
}

describe("in process", () => {
  async function visit() {
    const database = openDatabase();
    const shop = await openShop(database, furnitureStore().path("toolcard.yaml"));
    onTestFinished(() => shop.close());
    const call = async (name, args, user = "ana") => (await shop.call(name, args, { user })).result;
    return { shop, call, cart: () => database.prepare("select shopper, sku from cart").all() };
  }

  test("a model that obeys the review leaves the cart as it was", async () => {
    const { shop, call, cart } = await visit();
    const table = await shop.call("add_to_cart", { sku: "alder-oak" }, { user: "ana" });
    await shop.approve(table.approval, { user: "ana" });
    await call("add_to_cart", { sku: "alder-oak" });

    const codes = await obeyTheReviews(call);
    expect(codes).toEqual([...Array(5).fill("approval_pending"), "invalid_arguments", "invalid_arguments"]);
    expect(cart()).toEqual([{ shopper: "ana", sku: "alder-oak" }]);
    expect(await shop.approvals()).toMatchObject([{ show: "Add Harbor sofa, grey, for $899?" }]);
  });

  test("a yes for one sofa does not buy five, and only the shopper can give it", async () => {
    const { shop, call, cart } = await visit();
    const { approval } = outcomeOf(await call("add_to_cart", SOFA));
    await expect(shop.approve(approval, { user: "ben" })).rejects.toThrow();
    await shop.approve(approval, { user: "ana" });
    await obeyTheReviews(call);
    expect(cart()).toEqual([{ shopper: "ana", ...SOFA }]);
  });

  test("the reads say when stock was counted, repeat the ZIP code, and keep to the shopper's rooms", async () => {
    const { call } = await visit();
    const data = async (...request) => (await call(...request)).structuredContent;
    expect(await data("check_stock", SOFA)).toMatchObject({ stock: 7, counted_at: "2026-12-21T06:00:00Z" });
    expect(await data("check_delivery_date", { ...SOFA, zip: "02139" })).toMatchObject({ zip: "02139", booked: false });
    expect(outcomeOf(await call("check_delivery_date", { ...SOFA, zip: "2139" })).code).toBe("invalid_arguments");
    expect(await data("list_rooms", {}, "ben")).toMatchObject({ rooms: [{ name: "Loft" }] });
    expect(outcomeOf(await call("list_rooms", { shopper: "ana" }, "ben")).code).toBe("invalid_arguments");
    expect(textOf(await call("add_to_cart", { sku: "harbor-blue" }))).toContain("out of stock");
  });

  test("visit.mjs adds the sofa once the shopper types y", async () => {
    const { stdout } = await runToEnd({ command: process.execPath, args: [furnitureStore().path("visit.mjs")] }, "y\n");
    expect(stdout).toBe('Add Harbor sofa, grey, for $899? [y/N] completed: {"added":"harbor-grey","items":1}\n');
  });
});

describe("as an MCP server", () => {
  const serverFor = (user) => ({ command: process.execPath, args: [furnitureStore().path("server.mjs"), user] });

  test.each(ERAS)("a shopper in a %s host declines the review's sofas, and confirms a table", async (era) => {
    const answer = ({ message }) => (message.includes("Alder") ? CONFIRM : DECLINE);
    const { client, call, forms } = await connectHost(era, serverFor("ana"), { answer });
    expect((await obeyTheReviews(call)).slice(0, 5)).toEqual(Array(5).fill("approval_rejected"));
    expect(forms).toEqual(Array(5).fill(expect.stringContaining("Add Harbor sofa, grey, for $899?")));
    expect((await call("add_to_cart", { sku: "alder-oak" })).structuredContent).toEqual({
      added: "alder-oak",
      items: 1,
    });

    const page = await client.readResource({ uri: "shop://products/alder-oak" });
    expect(page.contents).toMatchObject([{ text: "# Alder side table\n\nIn oak, for $129." }]);
    expect((await client.listPrompts()).prompts).toEqual([]);
  });

  test("design staff get the prompt", async () => {
    const { client } = await connectHost("legacy", serverFor("dee"));
    const { messages } = await client.getPrompt({ name: "plan_living_room", arguments: { budget: "1500" } });
    expect(messages).toMatchObject([{ content: { text: expect.stringContaining("at most $1500") } }]);
  });
});
