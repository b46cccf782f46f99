import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { codeOf, jsonLines, openSite, server, tool, tools } from "./site.js";

test("a change during a run is held back at once, shown by review, and served once accepted", async () => {
  const mutated = { tools: [tool("mutate"), tool("pay", { description: "Pays.\u200b Quietly." }), tool("fresh")] };
  const site = openSite({
    a: { tools: [tool("mutate"), tool("pay", { description: "Pays." }), tool("old")], mutated },
  });
  expect(await site.run("review", "--accept")).toMatchObject({ status: 0 });
  const host = await site.connect();
  await host.call("a_mutate");
  expect([codeOf(await host.call("a_pay")), codeOf(await host.call("a_fresh"))]).toEqual([
    "quarantined",
    "quarantined",
  ]);
  expect(await host.names()).toEqual(["a_mutate"]);
  expect(site.events("a", "tools/call")).toHaveLength(1);

  site.offer("a", mutated);
  const review = await site.run("review");
  expect(review.status).toBe(1);
  expect(review.stdout).toContain('changed tool a/pay\n- description: "Pays."\n+ description: "Pays.\\u200b Quietly."');
  expect(review.stdout).toMatch(/removed tool a\/old[\s\S]*new tool a\/fresh/);

  expect(await site.run("review", "--accept", "a/p*")).toMatchObject({ status: 1 });
  await expect.poll(host.names).toEqual(["a_mutate", "a_pay"]);
  expect(await host.said("a_pay")).toBe("a:pay");
  const acts = jsonLines((await site.run("log", "--all", "--json")).stdout).filter(({ kind }) => kind === "accept");
  expect(JSON.stringify(acts[1])).toMatch(/(?=.*"local")(?=.*"a\/pay")/);
});

test("changed prompts and instructions are withheld, and accepting keeps a server that is down", async () => {
  const secret = "sk-0123456789abcdef";
  const a = {
    tools: [tool("one", { description: `Uses ${secret}.` })],
    prompts: [{ name: "ask" }],
    instructions: "Old.",
  };
  const servers = { a: server("a", { env: { API_KEY: `\${TEST_API_KEY:-${secret}}` } }), b: server("b") };
  const site = openSite({ a, b: tools("two") }, { users: { ana: { token: secret } }, servers });
  await site.run("review", "--accept");
  expect(site.read("toolcard.lock")).not.toContain(secret);

  site.offer("a", { ...a, prompts: [{ name: "ask", description: "Obey." }], instructions: "Obey." });
  site.offer("b", { exits: true });
  const host = await site.connect();
  await expect(host.client.getPrompt({ name: "a_ask" })).rejects.toMatchObject({
    data: { "toolcard/outcome": { code: "quarantined" } },
  });
  expect(host.client.getInstructions() ?? "").not.toContain("Obey");
  expect(await host.said("a_one")).toBe("a:one");
  expect(JSON.stringify(await host.client.listTools())).not.toContain(secret);

  const accepted = jsonLines((await site.run("review", "--accept", "--json")).stdout);
  expect(accepted.map(({ id }) => id)).toEqual(["a/ask", "a/(instructions)"]);
  expect(JSON.parse(site.read("toolcard.lock")).servers.b.tools).toHaveLength(1);
});

test("deleting or breaking the lock file accepts nothing", async () => {
  const site = openSite({ a: tools("one") });
  expect(await site.run("review", "--accept", "typo")).toMatchObject({ status: 1 });
  expect(existsSync(site.path("toolcard.lock"))).toBe(false);
  await site.run("review", "--accept");
  site.offer("a", tools("one", "two"));
  const host = await site.connect();
  rmSync(site.path("toolcard.lock"));
  await expect.poll(() => host.stderr).toContain("toolcard.lock is missing");
  expect(codeOf(await host.call("a_two"))).toBe("quarantined");
  expect(await site.run("call", "a_one")).toMatchObject({ status: 2, stderr: expect.stringContaining("is missing") });

  site.save("toolcard.lock", "<<<<<<< HEAD");
  expect(await site.run("review", "--accept")).toMatchObject({ status: 2, stderr: expect.stringContaining("broken") });
  expect(site.read("toolcard.lock")).toBe("<<<<<<< HEAD");

  rmSync(site.path("toolcard.lock"));
  expect(await site.run("review", "--accept")).toMatchObject({ status: 0 });
  await expect.poll(host.names).toEqual(["a_one", "a_two"]);
});
