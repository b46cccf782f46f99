import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { Workspace } from "../../support/workspace.js";
import { newStoreUrl } from "./server.js";

test("move-store carries a released store to the config's URL, where trim keeps it checkable", async () => {
  const space = new Workspace();
  cpSync(new URL("../../store/released/format-1/store.db", import.meta.url), space.path(".toolcard/store.db"));
  space.configure({ store: newStoreUrl() });
  const [{ head, breaks }] = await space.json("move-store");
  expect(breaks).toEqual([]);
  expect(await space.json("log", "--verify", "--head", head)).toMatchObject([{ ok: true }]);
  expect(await space.run("move-store")).toMatchObject({ status: 1, stderr: expect.stringContaining("already in use") });

  expect(await space.run("trim")).toMatchObject({ status: 2, stderr: expect.stringContaining("--keep 90d") });
  await space.run("enable", "*");
  expect((await space.json("trim", "--keep", "1ms"))[0].removed).toBeGreaterThan(0);
  expect(await space.json("log")).toEqual(expect.arrayContaining([expect.objectContaining({ status: "unknown" })]));
  expect(await space.json("log", "--verify")).toMatchObject([{ ok: true }]);
}, 120_000);
