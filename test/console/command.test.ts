import { expect, test } from "vitest";
import { Running } from "../support/processes.js";
import { textOf } from "../support/results.js";
import { Workspace } from "../support/workspace.js";
import { USERS, Visitor } from "./site.js";

test("console serves the pages for stdio users, whose calls then link to it until it is gone", async () => {
  const space = new Workspace();
  const shop = space.scripted("shop", { tools: { wipe: {} } });
  space.configure({ servers: { shop: shop.entry } });
  const wipe = async () => JSON.parse((await space.run("call", "shop_wipe", "--json")).stdout);
  const serving = new Running(space.launch("console"));
  const me = await Visitor.signIn((await serving.waitFor(/(http\S+)\n/, "stdout"))[1]);
  expect((await fetch(`${me.address}mcp`, { method: "POST" })).status).toBe(404);

  const pending = textOf(await wipe());
  const [{ id }] = (await me.get("approvals")).approvals;
  expect(pending).toContain(`${me.address}#/approvals/${id}`);
  await me.post(`approvals/${id}/approve`);
  await wipe();
  expect(shop.calls()).toHaveLength(1);

  await serving.stop("SIGKILL");
  expect(textOf(await wipe())).toMatch(/approval a_\w+ is waiting;/);
});

test("where a gateway serves the console, console prints a link to it and ends", async () => {
  const space = new Workspace({ users: USERS });
  const gateway = await space.serveHttp();
  const [{ url }] = await space.json("console", "--user", "fin");
  expect(new URL("/mcp", url).href).toBe(gateway.url);
  expect(await (await Visitor.signIn(url)).get("session")).toMatchObject({ user: { id: "fin" }, admin: false });
  const mistyped = await space.run("console", "--user", "finn");
  expect(mistyped).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining('Did you mean "fin"?') });
});
