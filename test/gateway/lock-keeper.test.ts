import { renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { loadLock } from "../../src/gateway/lock-keeper.js";
import { openStore } from "../../src/store/open.js";
import { Workspace } from "../support/workspace.js";

function project() {
  const space = new Workspace();
  space.write("old/a/toolcard.lock", `{"version":1,"servers":{}}`);
  space.write("old/b/toolcard.yaml", "servers: {}");
  async function load(folder: string, storeFolder: string) {
    const place = { kind: "sqlite", path: space.path(`${storeFolder}/store.db`) } as const;
    const store = await openStore(place, {});
    return loadLock(space.path(`${folder}/toolcard.lock`), store, place).finally(() => store.close());
  }
  return { space, load };
}

test("a lock file is missed after it has moved with its store, and not by another config on that store", async () => {
  const { space, load } = project();
  await load("old/a", "old/state");
  renameSync(space.path("old"), space.path("new"));
  rmSync(space.path("new/a/toolcard.lock"));
  await expect(load("new/a", "new/state")).rejects.toThrow("is missing");
  expect(await load("new/b", "new/state")).toBeUndefined();
});

test("a lock file is missed after the store alone has moved", async () => {
  const { space, load } = project();
  await load("old/a", "old/state");
  renameSync(space.path("old/state"), space.path("state"));
  rmSync(space.path("old/a/toolcard.lock"));
  await expect(load("old/a", "state")).rejects.toThrow("is missing");
});

test("a command misses the lock file of a project that has been moved", { timeout: 120_000 }, async () => {
  const space = new Workspace();
  space.write("old/toolcard.yaml", "servers: {}");
  await space.json("review", "--accept", "--config", "old/toolcard.yaml");
  renameSync(space.path("old"), space.path("new"));
  rmSync(space.path("new/toolcard.lock"));
  const { status, stderr } = await space.run("tools", "--config", "new/toolcard.yaml");
  expect([status, stderr]).toEqual([2, expect.stringContaining("is missing")]);
});
