import { expect, test } from "vitest";
import { type Entry, hashAfter } from "../../../src/store/chain/entries.js";
import { DAY, DONE, type Engine, expectWhole, FIN, HOUR, keyed, LOST, openSite, recorded, times } from "../site.js";

const nth = (place: number) => `(select seq from entries order by seq limit 1 offset ${place})`;

const TAMPERINGS = {
  "changed arguments": `update entries set body = replace(body, '"amount":1', '"amount":9')`,
  "a changed outcome": `update entries set body = replace(body, 'completed', 'failed') where seq = ${nth(3)}`,
  "an ending given to another call": `update entries set id = 'c_other' where seq = ${nth(1)}`,
  "a removed first entry": `delete from entries where seq = ${nth(0)}`,
  "a removed entry": `delete from entries where seq = ${nth(4)}`,
  "a removed last entry": "delete from entries where seq = (select max(seq) from entries)",
  "an inserted entry": `insert into entries select -1, chain, id, type, body, hash from entries where seq = ${nth(2)}`,
  "a removed chain": "delete from entries where chain = 2; delete from chains where chain = 2",
  "an emptied record": "delete from entries",
};

export function chain(engine: Engine): void {
  async function twoWriters() {
    const { site, store } = await openSite(engine);
    const other = await site.open();
    for (let amount = 0; amount < 4; amount++)
      await site.run(amount % 2 ? other : store, { opening: { args: { amount } } });
    return { site, store };
  }

  test.each(Object.entries(TAMPERINGS))("the chain shows %s", async (_, statement) => {
    const { site, store } = await twoWriters();
    expect(await store.record.verify()).toMatchObject({ entries: 8, breaks: [] });
    await site.place.sql(statement);
    expect((await store.record.verify()).breaks).not.toEqual([]);
    await expect(store.record.trim(site.now + 1, FIN)).rejects.toThrow("could hide a break");
  });

  test("a rewrite with new hashes passes alone, and fails against a head that was kept elsewhere", async () => {
    const { site, store } = await openSite(engine);
    await site.run(store, { opening: { args: { amount: 1 } } });
    const { head } = await store.record.verify();
    await site.run(store);
    expect((await store.record.verify(head)).breaks).toEqual([]);

    let hash = "";
    for (const row of await site.place.sql("select * from entries order by seq")) {
      const entry = { ...row, body: String(row.body).replace('"amount":1', '"amount":9') } as Entry;
      hash = hashAfter(hash, entry);
      await site.place.sql(`update entries set body = '${entry.body}', hash = '${hash}' where seq = ${entry.seq}`);
    }
    await site.place.sql(`update chains set hash = '${hash}'`);
    await expectWhole(store);
    expect((await store.record.verify(head)).breaks).toEqual([expect.stringContaining("cut or rewritten")]);
    await expect(store.record.verify("nonsense")).rejects.toThrow("not a head");
  });

  test("heads that are taken while others write all hold afterwards", async () => {
    const { site, store } = await openSite(engine);
    const writing = times(3, async () => {
      const writer = await site.open();
      for (let call = 0; call < 25; call++) await site.run(writer);
    });
    const heads = [];
    for (let look = 0; look < 10; look++) heads.push(await store.record.verify());
    await writing;
    for (const { head, breaks } of heads) expect([...breaks, ...(await store.record.verify(head)).breaks]).toEqual([]);
  });

  test("with a retention, one of the processes trims by itself", async () => {
    const { site, store } = await openSite(engine);
    await site.run(store);
    site.now += 2 * DAY;
    const recent = await site.run(store);
    for (const { record } of await times(2, () => site.open({ leaseMs: 120 }))) record.retain(DAY);
    await expect
      .poll(() => recorded(store, { kinds: ["tool", "act"] }))
      .toMatchObject([{ id: recent }, { kind: "trim" }]);
    await expectWhole(store);
  });

  test("a trim removes old calls, keeps those that still matter, and leaves the chain checkable", async () => {
    const { site, store } = await openSite(engine);
    const other = await site.open();
    await times(300, (at) => site.run(at % 2 ? store : other));
    const running = await site.start(other);
    const kept = [running.call, await site.run(store, {}, LOST), await site.run(other, keyed("k"))];
    await site.run(other);
    site.now += HOUR;
    kept.push(await site.run(store));
    const { head } = await store.record.verify();

    expect(await store.record.trim(site.now, FIN)).toBe(602);
    expect((await recorded(store)).map(({ id }) => id)).toEqual(kept);
    expect(await store.record.verify(head)).toMatchObject({ breaks: [], vouchesFrom: site.now });
    const later = (await store.record.verify()).head;
    expect(await store.record.verify(later)).toMatchObject({ breaks: [], vouchesFrom: undefined });

    await other.calls.settle(running, DONE);
    site.now += DAY;
    await other.record.trim(site.now, FIN);
    expect(await recorded(store)).toMatchObject([{ status: "unknown" }]);
    expect(await recorded(store, { kinds: ["act"] })).toMatchObject([{ kind: "trim", actor: FIN }, { kind: "trim" }]);
    await expectWhole(store);
    expect((await store.record.verify(head)).breaks).toEqual([expect.stringContaining("Use a later head")]);
    await site.place.sql(`delete from entries where id = '${kept[1]}'`);
    expect((await store.record.verify()).breaks).not.toEqual([]);
  });
}
