// What the model is shown, and what is done to its arguments before the rules see them.
import { describe, expect, test } from "vitest";
import { textOf } from "../support/clients.js";
import { ERAS } from "../support/hosts.js";
import { openSite, taking } from "./site.js";

const order = taking({
  count: { type: "integer" },
  gift: { type: "boolean" },
  tags: { type: "array", items: { type: "string" } },
  note: { type: "string", default: "none" },
  buyer: { type: "string" },
});
const hinted = (annotations) => ({ definition: { annotations } });

const { space, join } = openSite(
  {
    tools: {
      order,
      old_order: order,
      peek: hinted({ readOnlyHint: true }),
      sketch: {},
      secret: {},
      wipe: {},
      staff_only: {},
      sign_in: {},
    },
  },
  {
    tools: {
      "shop/*order": { inputs: { count: { maximum: 10 } }, bind: { buyer: "user.id" } },
      "shop/order": {
        name: "place_order",
        description: "Place one order.",
        examples: [{ count: 2, tags: ["fragile"] }],
        guide: "Counts above ten go through sales.",
        owner: "the checkout team",
        inputs: { count: { minimum: 1 } },
        rules: [{ deny: "has(args.count) && args.count * 2 > 16", message: "{{ args.count }} is too many today." }],
      },
      "shop/old_order": { deprecated: "Use place_order." },
      "shop/sketch": { risk: "draft" },
      "shop/secret": { hidden: true },
      "shop/wipe": { risk: "restricted" },
      "shop/staff_only": { who: "'boss' in user.roles" },
      "shop/sign_in": { log: { omit: ["password"], result: "none" } },
    },
  },
);

describe.each(ERAS)("a %s client", (era) => {
  test("is shown the card's name, words and bounds, and no bound parameter", async () => {
    const { tools } = await (await join(era)).client.listTools();
    const named = Object.fromEntries(tools.map((tool) => [tool.name, tool]));
    expect(Object.keys(named)).toEqual(["place_order", "old_order", "peek", "sketch", "sign_in"]);
    expect(named.place_order.description).toMatch(/^Place one order\..*fragile/s);
    expect(named.old_order.description).toContain("Use place_order.");
    expect(named.place_order.inputSchema.properties.count).toMatchObject({ type: "integer", minimum: 1, maximum: 10 });
    expect(JSON.stringify(named.place_order)).not.toContain("buyer");
    expect(named.peek.annotations.readOnlyHint).toBe(false);
  });

  test("cannot tell a hidden, restricted, foreign or renamed tool from one that never was", async () => {
    const { call, received } = await join(era);
    const refusalOf = (name) => call(name).catch(({ code, message }) => [code, message.replace(name, "NAME")]);
    const never = await refusalOf("nothing");
    expect(never[0]).toBe(-32602);
    for (const name of ["secret", "wipe", "staff_only", "order", "shop/order"]) {
      expect(await refusalOf(name)).toEqual(never);
    }
    expect(received()).toEqual([]);
  });

  test("has its slips repaired, and the tool gets what the rules saw, with no default filled in", async () => {
    const { call, code, user, received } = await join(era);
    await call("place_order", { count: "5", gift: "true", tags: '["a"]', note: null });
    expect(received()).toEqual([{ count: 5, gift: true, tags: ["a"], buyer: user }]);
    expect(await code("place_order", { count: "9" })).toBe("denied");
    expect(textOf(await call("place_order", { count: 9 }))).toContain("9 is too many today.");
  });

  test("is told what to fix, with the guide", async () => {
    const { call, code, received } = await join(era);
    const wrong = [{ count: 11 }, { count: 0 }, { count: 1.5 }, { count: "" }, { count: "0x2" }, { gift: "yes" }];
    for (const args of [...wrong, { buyer: "boss" }, { BUYER: "boss" }, { Count: 1 }, { colour: "red" }]) {
      expect(await code("place_order", args), JSON.stringify(args)).toBe("invalid_arguments");
    }
    expect(textOf(await call("place_order", { count: 11 }))).toMatch(/count.*10.*go through sales/s);
    expect(received()).toEqual([]);
  });
});

test("an omitted argument reaches the tool and not the record", async () => {
  const { call, user, received } = await join("legacy");
  await call("sign_in", { name: "ana", password: "correct horse" });
  expect(received()).toEqual([{ name: "ana", password: "correct horse" }]);
  const record = JSON.stringify(await space.json("log", "--all", "--user", user));
  expect(record).toContain("ana");
  expect(record).not.toContain("correct horse");
});
