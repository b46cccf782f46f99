// Calls that were sent and not answered, and a store that cannot record.
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { outcomeOf, textOf } from "../support/clients.js";
import { ERAS } from "../support/hosts.js";
import { openSite } from "./site.js";

const guards = { once: { key: "args.id" }, limits: [{ sum: "args.amount", max: 100, per: "24h" }] };
const tools = {
  pay_lost: { hang: true },
  pay_late_legacy: { held: true },
  pay_late_modern: { held: true },
  pay_held: { hang: true },
  pay_crash: { exit: 1 },
  pay: {},
  look: { hang: true },
  drip: { progress: { steps: 100_000, everyMs: 20 } },
};
const { space, shop, join } = openSite(
  { tools },
  {
    tools: {
      "shop/pay*": guards,
      "shop/pay_l*": { timeout: "100ms" },
      "shop/look": { risk: "read", timeout: "100ms" },
      "shop/drip": { deadline: "300ms" },
    },
  },
);

const PAYMENT = { id: "a", amount: 60 };

describe.each(ERAS)("a %s client", (era) => {
  test("sees a lost call keep its key and its share, until it is resolved as not run", async () => {
    const { call, code, received } = await join(era);
    const lost = outcomeOf(await call("pay_lost", PAYMENT));
    expect(lost).toMatchObject({ status: "unknown", code: "timeout" });
    expect(outcomeOf(await call("pay_lost", PAYMENT))).toEqual(lost);
    expect(await code("pay", { id: "b", amount: 60 })).toBe("limit");
    await expect.poll(received).toEqual([PAYMENT]);

    await space.json("resolve", lost.call, "--not-run", "--user", "boss");
    expect(outcomeOf(await call("pay_lost", PAYMENT)).call).not.toBe(lost.call);
    await expect.poll(received).toEqual([PAYMENT, PAYMENT]);
  });

  test("gets a late answer when it repeats the call", async () => {
    const { call, received } = await join(era);
    expect(outcomeOf(await call(`pay_late_${era}`, PAYMENT)).status).toBe("unknown");
    shop.rewrite({ tools: { ...tools, [`pay_late_${era}`]: {} } });
    await expect
      .poll(async () => (await call(`pay_late_${era}`, PAYMENT)).structuredContent, { interval: 300 })
      .toEqual(PAYMENT);
    expect(received()).toEqual([PAYMENT]);
  });

  test("that cancels leaves the call unknown", async () => {
    const { call, received } = await join(era);
    const cancel = new AbortController();
    call("pay_held", PAYMENT, { signal: cancel.signal }).catch(() => {});
    await expect.poll(received).toEqual([PAYMENT]);
    cancel.abort();
    expect(outcomeOf(await call("pay_held", PAYMENT))).toMatchObject({ status: "unknown", code: "cancelled" });
    expect(received()).toEqual([PAYMENT]);
  });
});

test("a read that times out has only failed, and progress does not stretch a deadline", async () => {
  const { call } = await join("legacy");
  expect(outcomeOf(await call("look"))).toMatchObject({ status: "failed", code: "timeout" });
  expect(outcomeOf(await call("drip"))).toMatchObject({ status: "unknown", code: "timeout" });
});

test("a gateway killed in mid-call leaves it unknown to the others, until it is resolved as run", async () => {
  const doomed = await space.serveHttp();
  const { call, user, received } = await join("modern", { at: doomed });
  call("pay_held", PAYMENT).catch(() => {});
  await expect.poll(received).toEqual([PAYMENT]);
  await doomed.stop("SIGKILL");

  const again = await join("legacy", { user });
  const lost = outcomeOf(await again.call("pay_held", PAYMENT));
  expect(lost).toMatchObject({ status: "unknown", code: "interrupted" });
  await space.json("resolve", lost.call, "--ran", "--user", "boss");
  expect([await again.code("pay_held", PAYMENT), await again.code("pay", { id: "b", amount: 60 })]).toEqual([
    "completed",
    "limit",
  ]);
  expect(received()).toEqual([PAYMENT]);
  expect((await space.run("log", lost.call)).stdout).toContain("boss");
});

test("a locked store refuses the call before it is sent, and says so", async () => {
  const { call, code, received } = await join("legacy");
  const locker = new Database(space.path(".toolcard/store.db"), { timeout: 30_000 }).exec("begin immediate");
  const refused = await call("pay", PAYMENT).finally(() => locker.close());
  expect(outcomeOf(refused)).toMatchObject({ status: "refused", code: "store_unavailable" });
  expect(textOf(refused)).toContain("locked");
  expect(received()).toEqual([]);
  expect(await code("pay", PAYMENT)).toBe("completed");
});

test("a server that dies in mid-call is not sent the call again", async () => {
  const { call, received } = await join("legacy");
  const lost = outcomeOf(await call("pay_crash", PAYMENT));
  expect(lost).toMatchObject({ status: "unknown", code: "interrupted" });
  expect(outcomeOf(await call("pay_crash", PAYMENT))).toEqual(lost);
  expect(received()).toEqual([PAYMENT]);
});
