import { expect, it } from "vitest";
import { Workspace } from "../support/workspace.js";

it("shows a changed tool's unseen characters and lint's findings, and exits with 1 until it is accepted", async () => {
  const space = new Workspace();
  const described = (description: string) => ({ tools: { find: { definition: { description } } } });
  const shop = space.scripted("shop", described("Finds a product."));
  space.configure({ servers: { shop: shop.entry } });
  await space.json("review", "--accept");
  shop.rewrite(described("Finds a\u202e product.\u200b"));

  const { status, stdout } = await space.run("review");
  expect(status).toBe(1);
  expect(stdout).toMatch(/changed tool shop\/find.*\n\+ .*Finds a\\u202e product\.\\u200b.*\n {2}(error|warning) /s);
  const [accepted] = await space.json("review", "--accept", "shop/find");
  expect(accepted).toMatchObject({ id: "shop/find", accepted: true });
  expect(accepted.findings[0]).toMatchObject({ tool: "shop/find", fix: expect.any(String) });
}, 240_000);
