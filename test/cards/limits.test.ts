import { describe, expect, test } from "vitest";
import { outcomeOf, textOf } from "../support/clients.js";
import { CONFIRM, ERAS } from "../support/hosts.js";
import { openSite } from "./site.js";

const sum = { sum: "args.amount", max: 100, per: "24h" };
const { space, join } = openSite(
  {
    tools: {
      pay: {},
      pay_cents: {},
      pay_or_ask: {},
      pay_declined: { fail: "Declined." },
      pay_atomic: { fail: "Declined." },
      pool_a: {},
      pool_b: {},
      watched: {},
      broken: {},
      both: {},
      by_tenant: {},
      by_account: {},
      keyed: {},
    },
  },
  {
    tools: {
      "shop/pay": { risk: "guarded", limits: [sum] },
      "shop/pay_cents": { limits: [{ ...sum, max: 0.3 }] },
      "shop/pay_or_ask": { limits: [{ ...sum, then: "ask" }] },
      "shop/pay_declined": { limits: [sum] },
      "shop/pay_atomic": { limits: [sum], atomic: true },
      "shop/pool_*": { limits: [{ calls: 2, per: "1h" }] },
      "shop/watched": {
        rules: [{ id: "on-trial", deny: "true", observe: true }],
        limits: [{ calls: 1, per: "1h", observe: true }],
      },
      "shop/broken": { rules: [{ ask: "true" }, { deny: "args.missing > 1" }] },
      "shop/both": { rules: [{ ask: "true" }, { deny: "true" }] },
      "shop/by_account": { limits: [{ calls: 1, per: "1h", by: "[user.id, args.account]" }] },
      "shop/keyed": { once: { key: "args.id" } },
      "shop/by_tenant": { limits: [{ calls: 9, per: "1h", by: "user.tenant" }] },
    },
  },
);

describe.each(ERAS)("a %s client", (era) => {
  test("is told what is left of a sum and when to try again, and can spend exactly the rest", async () => {
    const { call, code, received } = await join(era);
    await call("pay", { amount: 70 });
    expect(textOf(await call("pay", { amount: 31 }))).toMatch(/30 is left\. Try again in .*\d{4}-\d\d-\d\dT/);
    expect(textOf(await call("pay", { amount: 101 }))).toContain("Waiting will not help");
    expect(await code("pay", { amount: 30 })).toBe("completed");
    expect(received()).toEqual([{ amount: 70 }, { amount: 30 }]);
  });

  test("cannot pay an amount that is missing, negative or no number", async () => {
    const { call, received } = await join(era);
    for (const amount of [undefined, -1, "ten", "NaN", null, true, [5], { value: 5 }]) {
      expect(outcomeOf(await call("pay", { amount })).status, JSON.stringify(amount)).toBe("refused");
    }
    expect(received()).toEqual([]);
  });

  test("confirms each call past a limit that asks", async () => {
    const { call, forms, received } = await join(era, { answer: () => CONFIRM });
    for (const amount of [100, 1, 1]) await call("pay_or_ask", { amount });
    expect(forms).toHaveLength(2);
    expect(received()).toHaveLength(3);
  });
});

test("0.1 and 0.2 fit a limit of 0.3", async () => {
  const { code } = await join("legacy");
  const codes = [];
  for (const amount of [0.1, 0.2, 0.01]) codes.push(await code("pay_cents", { amount }));
  expect(codes).toEqual(["completed", "completed", "limit"]);
});

test("a tool's error keeps its share of the sum, unless the tool is atomic", async () => {
  const { code } = await join("legacy");
  const twice = async (name) => [await code(name, { amount: 60 }), await code(name, { amount: 60 })];
  expect(await twice("pay_declined")).toEqual(["tool_error", "limit"]);
  expect(await twice("pay_atomic")).toEqual(["tool_error", "tool_error"]);
});

test("a limit on a pattern is one pool for its tools, and each user has their own", async () => {
  const [ana, ben] = [await join("legacy"), await join("modern")];
  const codes = [
    await ana.code("pool_a"),
    await ana.code("pool_b"),
    await ana.code("pool_a"),
    await ben.code("pool_a"),
  ];
  expect(codes).toEqual(["completed", "completed", "limit", "completed"]);
});

test('where a tool takes both, 7 and "7" are one key and one pool', async () => {
  const { code } = await join("legacy");
  expect([await code("keyed", { id: 7 }), await code("keyed", { id: "7" })]).toEqual(["completed", "conflict"]);
  await code("by_account", { account: 7 });
  expect(await code("by_account", { account: "7" })).toBe("limit");
});

test("what is only observed stops nothing, and is on the record", async () => {
  const { code, user } = await join("legacy");
  expect([await code("watched"), await code("watched")]).toEqual(["completed", "completed"]);
  const { id } = (await space.json("log", "--user", user)).at(-1);
  const story = (await space.run("log", id)).stdout;
  expect(story).toContain("on-trial");
  expect(story).toContain("limits[0]");
});

test("a deny wins over an ask, and so does a rule or a limit that cannot be evaluated, which says why", async () => {
  const { call, code, forms, received } = await join("legacy", { answer: () => CONFIRM });
  expect([await code("both"), await code("broken"), await code("by_tenant")]).toEqual([
    "denied",
    "rule_error",
    "rule_error",
  ]);
  expect(textOf(await call("broken"))).toContain("missing");
  expect(textOf(await call("by_tenant"))).toContain("tenant");
  expect([forms, received()]).toEqual([[], []]);
});
