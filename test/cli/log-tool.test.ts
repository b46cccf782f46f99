import { expect, test } from "vitest";
import { openToolcard } from "../library/open.js";
import { Workspace } from "../support/workspace.js";

test("log --tool takes the name that the model sees, with or without a lock file", { timeout: 120_000 }, async () => {
  const space = new Workspace();
  const shop = space.scripted("shop", { tools: { "cart.add": {}, pay: {} } });
  const config = { servers: { shop: { ...shop.entry, risk: "write" } }, tools: { "shop/pay": { name: "checkout" } } };
  space.configure({ store: "store.db", ...config });
  const toolcard = await openToolcard({ space, config });
  for (const name of ["shop_cart_add", "checkout", "made_up"]) await toolcard.call(name);
  const found = async (typed) => (await space.json("log", "--tool", typed)).map(({ tool }) => tool);

  expect(await found("shop_cart_add")).toEqual(["shop/cart.add"]);
  expect(await found("checkout")).toEqual(["shop/pay"]);
  expect(await found("shop")).toEqual(["shop/cart.add", "shop/pay"]);
  expect(await found("made_up")).toEqual(["made_up"]);
  await space.json("review", "--accept");
  expect(await found("shop_cart_add")).toEqual(["shop/cart.add"]);
});
