import { expect, test } from "vitest";
import { Workspace } from "../support/workspace.js";
import { DAY, expectWhole, recorded, Site } from "./site.js";
import { SQLITE } from "./sqlite.js";

test("a serving gateway trims the record to the config's retention", async () => {
  const site = new Site(SQLITE());
  const store = await site.open();
  const [, recent] = [
    await site.run(store, { opening: { time: Date.now() - 31 * DAY } }),
    await site.run(store, { opening: { time: Date.now() - 29 * DAY } }),
  ];
  await new Workspace({ store: (site.place.location as { path: string }).path, retention: "30d" }).serveHttp();
  await expect.poll(() => recorded(store), { timeout: 50_000, interval: 500 }).toMatchObject([{ id: recent }]);
  await expectWhole(store);
});
