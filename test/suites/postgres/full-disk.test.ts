import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { startCluster } from "../../store/cluster.mjs";
import { callLimit, charging, expectWhole, keyed, openSite, recorded } from "../../store/site.js";
import { defer } from "../../support/cleanup.js";
import { POSTGRES, query } from "./server.js";

test("a full disk under PostgreSQL refuses a call and says so, takes nothing, and ends when space is freed", async () => {
  const cluster = await startCluster({ smallDiskBytes: 2 ** 21 });
  defer(() => cluster.remove());
  await query(cluster.url, `create tablespace small location '${cluster.smallDisk}'`);
  await query(cluster.url, "alter database postgres set default_tablespace = small");
  const { site, store } = await openSite(() => ({ ...POSTGRES(), location: { kind: "postgres", url: cluster.url } }));
  await site.run(store);

  await query(cluster.url, "create table ballast (n int)");
  const filling = query(cluster.url, "insert into ballast select generate_series(1, 1000000)");
  await expect(filling).rejects.toThrow("No space left");
  const args = { text: randomBytes(50_000).toString("hex") };
  const terms = { ...keyed("k"), ...charging(callLimit(1)), opening: { args } };
  await expect(site.admit(store, terms)).rejects.toThrow("the disk is full. Free some space.");

  await query(cluster.url, "drop table ballast");
  await site.run(store, terms);
  expect(await recorded(store)).toMatchObject([{ status: "completed" }, { status: "completed", args }]);
  await expectWhole(store);
});
