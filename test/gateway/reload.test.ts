import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { codeOf, jsonLines, openSite, server, tools } from "./site.js";

test("saves restart only a changed server, and a typo leaves the last good config in force", async () => {
  const servers = { a: server("a"), b: server("b") };
  const site = openSite({ a: tools("one", "two"), b: tools("three") }, { servers });
  const host = await site.connect();
  for (const name of ["first", "second", "third"]) {
    site.configure({ servers, tools: { "a/one": { name } } });
    await expect.poll(host.names).toEqual([name, "a_two", "b_three"]);
  }
  await expect.poll(() => host.heard).toEqual(Array(3).fill("tools/list_changed"));

  site.configure({ servers, tools: { "a/one": { nmae: "fourth" } } });
  await expect.poll(() => host.stderr).toMatch(/toolcard\.yaml:\d+.*nmae[\s\S]*last good one stays/);
  expect(await host.said("third")).toBe("a:one");

  const denied = { "a/one": { name: "third", rules: [{ deny: "true" }] } };
  site.configure({ store: "other.db", servers: { ...servers, b: server("b", { env: { A: "1" } }) }, tools: denied });
  await expect.poll(() => site.events("b", "start").map(({ overlaps }) => overlaps)).toEqual([false, false]);
  expect(await host.said("b_three")).toBe("b:three");
  expect(codeOf(await host.call("third"))).toBe("denied");
  expect(host.stderr).toContain("a changed store needs a restart");
  expect(site.events("a", "start")).toHaveLength(1);
  expect(host.heard).toHaveLength(3);

  site.configure({ servers });
  await expect.poll(host.names).toContain("a_one");
  const entries = jsonLines((await site.run("log", "--all", "--json")).stdout);
  expect(entries.filter(({ kind }) => kind === "config")).toHaveLength(6);
});

test("a config behind a link reloads, and a user's new roles count at once", async () => {
  const config = (roles) => ({
    users: { ana: { roles } },
    servers: { a: server("a", { who: "'ops' in user.roles" }) },
  });
  const site = openSite({ a: tools("one") }, config(["ops"]));
  renameSync(site.path("toolcard.yaml"), site.path("real.yaml"));
  symlinkSync("real.yaml", site.path("toolcard.yaml"));
  const host = await site.connect("--user", "ana");
  expect(await host.names()).toEqual(["a_one"]);

  writeFileSync(site.path("real.yaml"), JSON.stringify(config([])));
  await expect.poll(() => host.heard).toEqual(["tools/list_changed"]);
  expect(await host.names()).toEqual([]);
  await expect(host.call("a_one")).rejects.toMatchObject({ code: -32602 });

  writeFileSync(site.path("real.yaml"), JSON.stringify({ servers: { a: server("a") } }));
  await expect.poll(() => host.stderr).toContain("anyone could call");
});
