import { expect, test } from "vitest";
import { OtherProcess } from "../other-process.js";
import { as, charging, DONE, type Engine, expectWhole, keyed, openSite, recorded, Site, sumLimit } from "../site.js";

export function processes(engine: Engine): void {
  test("processes that create a store together, and race in it, pass no limit and share no key", async () => {
    const site = new Site(engine());
    const others = [1, 2, 3].map(() => new OtherProcess(site));
    await Promise.all(others.map((other) => other.order("writer")));
    const admissions = () =>
      Array.from({ length: 60 }, (_, at) => site.admission(at % 2 ? keyed(`key ${at}`) : charging(sumLimit(100), 2.5)));
    const kinds = (await Promise.all(others.map((other) => other.admit(admissions(), true)))).flat();
    const count = (kind: string) => kinds.filter((one) => one === kind).length;
    expect([count("admitted"), count("claimed"), count("limit")]).toEqual([30 + 40, 60, 50]);
    const store = await site.open();
    expect(await recorded(store, { status: "completed" })).toHaveLength(70);
    await expectWhole(store);
  });

  test("a living process's calls run, and a dead one's end at once, as do its holds", async () => {
    const { site, store } = await openSite(engine);
    const other = new OtherProcess(site);
    const writer = await other.order("writer");
    await other.admit([site.admission(keyed("k")), site.admission({ opening: { risk: "read" } })], false);
    await other.admit([site.admission()], true);
    expect(await other.order("hold", ["a"])).toBe(true);
    const statuses = async () => (await recorded(store)).map(({ status }) => status);
    // However long it has been silent, it is seen to live.
    await site.place.sql("update writers set seen = 0");
    expect([await statuses(), await store.isAlive(writer)]).toEqual([["running", "running", "completed"], true]);
    expect(await store.hold(["a"], 0)).toBeUndefined();

    await other.stop("SIGKILL");
    expect(as("claimed", await site.admit(store, keyed("k"))).claimant).toMatchObject({ status: "unknown" });
    expect([await statuses(), await store.isAlive(writer)]).toEqual([["unknown", "failed", "completed"], false]);
    expect(await store.hold(["a"], 0)).toBeDefined();
    await expectWhole(store);
  });

  test("a process on another machine is dead once its lease is over, and its late answer still counts", async () => {
    const site = new Site(engine());
    const [remote, patient] = [await site.open({ leaseMs: 1e9 }), await site.open({ leaseMs: 1e9 })];
    const permit = await site.start(remote, keyed("k"));
    await site.place.sql(`update writers set machine = 'elsewhere' where writer = '${remote.writer}'`);
    expect(await patient.calls.claimant("k")).toMatchObject({ status: "running" });
    await site.open({ leaseMs: 300 });
    await expect.poll(() => patient.calls.claimant("k")).toMatchObject({ status: "unknown", code: "interrupted" });
    await remote.calls.settle(permit, DONE);
    expect(await recorded(patient)).toMatchObject([{ status: "completed", settledBy: "late_answer" }]);
    await expectWhole(patient);
  });

  test("closing a store ends the calls that it left open", async () => {
    const { site, store } = await openSite(engine);
    await site.start(store);
    await store.close();
    expect(await recorded(await site.open())).toMatchObject([{ status: "unknown", code: "interrupted" }]);
  });
}
