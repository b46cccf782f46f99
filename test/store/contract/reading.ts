import { expect, test } from "vitest";
import type { RecordFilter } from "../../../src/store/record.js";
import { ANA, type Engine, FIN, LOST, MINUTE, openSite, recorded, times } from "../site.js";

export function reading(engine: Engine): void {
  test("each filter narrows the record", async () => {
    const { site, store } = await openSite(engine);
    const first = await site.run(store, { opening: { args: { note: 'Say "Hi" 100%' } } });
    site.now += MINUTE;
    const second = await site.run(
      store,
      { opening: { tool: "docs/get", user: { ...ANA, id: "bo" }, parent: first } },
      LOST,
    );
    const read = await site.run(store, { opening: { kind: "resource", tool: "file:///a" } });
    await store.record.note({ kind: "config", actor: FIN, details: { digest: "d" } });
    const ids = async (filter: RecordFilter) => (await recorded(store, filter)).map(({ id }) => id);

    expect(await ids({})).toEqual([first, second]);
    expect(await ids({ kinds: ["resource", "act"] })).toEqual([read, expect.stringMatching(/^e_/)]);
    for (const filter of [{ user: "ana" }, { tool: "billing" }, { until: site.now - 1 }, { text: '"hi" 100%' }])
      expect(await ids(filter)).toEqual([first]);
    for (const filter of [{ status: "unknown" as const }, { code: "timeout" }, { parent: first }, { since: site.now }])
      expect(await ids(filter)).toEqual([second]);
    expect(await ids({ tool: "*/get", text: "DOCS" })).toEqual([second]);
    expect(await ids({ text: "1_0" })).toEqual([]);
  });

  test("a record of many pages is read whole, in either direction and from any call", async () => {
    const { site, store } = await openSite(engine);
    const ids = await times(650, () => site.run(store));
    const read = async (filter: RecordFilter) => (await recorded(store, filter)).map(({ id }) => id);
    expect(await read({ status: "completed" })).toEqual(ids);
    expect(await read({ newestFirst: true })).toEqual(ids.toReversed());
    expect(await read({ after: ids[399] })).toEqual(ids.slice(400));
    expect(await read({ after: ids[399], newestFirst: true })).toEqual(ids.slice(0, 399).reverse());
  });
}
