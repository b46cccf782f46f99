import { expect, test } from "vitest";
import { codeOf, jsonLines, openSite, server, tool, tools } from "./site.js";

test("without a lock file, the first list comes without a server that hangs, which joins later", async () => {
  const site = openSite({ good: tools("one"), dead: { exits: true }, slow: { hangs: true } });
  const host = await site.connect();
  expect(await host.names()).toEqual(["good_one"]);
  expect(await host.said("good_one")).toBe("good:one");
  site.offer("slow", tools("two"));
  await expect.poll(() => host.heard).toEqual(["tools/list_changed"]);
  expect(await host.names()).toEqual(["good_one", "slow_two"]);
});

test("with a lock file, lists need no server, and a call waits for its own", async () => {
  const slow = { ...tools("same", "other"), instructions: "Take your time." };
  const site = openSite({ dead: tools("one"), slow });
  await site.run("review", "--accept");
  site.offer("dead", { exits: true });
  site.offer("slow", { hangs: true });
  const host = await site.connect();
  expect(await host.names()).toEqual(["dead_one", "slow_same", "slow_other"]);
  expect(host.client.getInstructions()).toContain("Take your time.");
  expect(codeOf(await host.call("dead_one"))).toBe("unavailable");

  const calls = Promise.all([host.said("slow_same"), host.call("slow_other")]);
  await host.client.ping();
  site.offer("slow", { tools: [tool("same"), tool("other", { description: "Changed." })] });
  const [same, other] = await calls;
  expect([same, codeOf(other)]).toEqual(["slow:same", "quarantined"]);
  expect(site.events("slow", "tools/call").map(({ name }) => name)).toEqual(["same"]);
});

test("a name goes to the earlier server even when the later one is up first", async () => {
  const servers = { early: server("early", { prefix: "" }), late: server("late", { prefix: "" }) };
  const site = openSite({ early: { hangs: true }, late: tools("echo") }, { servers });
  const called = site.run("call", "echo");
  await expect.poll(() => site.events("late", "tools/list")).not.toEqual([]);
  site.offer("early", tools("echo"));
  expect((await called).stdout).toContain("early:echo");
});

test("awkward names and paged lists come as one page, and each name reaches its own tool", async () => {
  const names = ["a.b", "a/b", "a_b", "a-b", `${"x".repeat(59)}1`, `${"x".repeat(59)}2`];
  const prompts = names.map((name) => ({ name }));
  const resources = names.map((name, index) => ({ name, uri: `note://${index}` }));
  const offer = { ...tools(...names), prompts, resources, pageSize: 2 };
  const { client, said } = await openSite({ docs: offer }, { servers: { "my docs": server("docs") } }).connect();
  const listed = await client.listTools();
  expect(listed.nextCursor).toBeUndefined();
  for (const { name } of listed.tools) expect(name).toMatch(/^my_docs_[\w-]{1,38}$/);
  expect(await Promise.all(listed.tools.map(({ name }) => said(name)))).toEqual(names.map((name) => `docs:${name}`));
  const prompt = (await client.listPrompts()).prompts[5];
  expect((await client.getPrompt({ name: prompt.name })).messages[0].content.text).toBe(`docs:${names[5]}`);
  expect((await client.listResources()).resources).toEqual(resources);
  await expect(client.listTools({ cursor: "2" })).rejects.toMatchObject({ code: -32602 });
});

test("in a storm of announcements a client hears only of the change to its own list", async () => {
  const config = { servers: { a: server("a") }, tools: { "a/secret": { who: "user.id == 'ana'" } } };
  const site = openSite({ a: { ...tools("one"), storm: true } }, config);
  const host = await site.connect();
  await expect.poll(() => site.events("a", "tools/list").length).toBeGreaterThan(2);
  site.offer("a", { ...tools("one", "secret"), storm: true });
  await expect.poll(() => site.events("a", "prompts/list").length).toBeGreaterThan(1);
  expect(await host.names()).toEqual(["a_one"]);
  expect(host.heard).toEqual([]);
  site.offer("a", { ...tools("one", "secret", "two"), storm: true });
  await expect.poll(() => host.heard).toEqual(["tools/list_changed"]);
  expect(await host.names()).toEqual(["a_one", "a_two"]);
});

test("closing settles a call in flight as unknown", async () => {
  const site = openSite({ a: tools("hang") });
  const host = await site.connect();
  host.call("a_hang").catch(() => {});
  await expect.poll(() => site.events("a", "tools/call")).toHaveLength(1);
  await host.client.close();
  const [call] = jsonLines((await site.run("log", "--json")).stdout);
  expect(call).toMatchObject({ tool: "a/hang", status: "unknown", ms: expect.any(Number) });
});
