import { join } from "node:path";
import { expect, test } from "vitest";
import { connectV1, connectV2, outcomeOf, textOf } from "../support/clients.js";
import { CHECKOUT, Workspace } from "../support/workspace.js";

const official = (name: string, ...args: string[]) => ({
  command: process.execPath,
  args: [join(CHECKOUT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
  risk: "write",
});

const space = new Workspace();
space.write("files/README", "");
space.configure({
  servers: {
    files: official("filesystem", space.path("files")),
    memory: { ...official("memory"), env: { MEMORY_FILE_PATH: space.path("memory.jsonl") } },
    everything: official("everything"),
  },
});
const gateway = await space.serveHttp();

test.each([
  ["v1", () => connectV1(gateway)],
  ["v2", () => connectV2(gateway)],
  ["v2-legacy", () => connectV2(gateway, { era: "legacy" })],
])("an SDK %s client works in the filesystem, memory and everything servers, on the record", async (who, connect) => {
  const client = await connect();
  const call = (name: string, args: Record<string, unknown>) => client.callTool({ name, arguments: args });
  // Listing also makes the SDK check each structured result against its tool's output schema.
  await expect
    .poll(async () => (await client.listTools()).tools.map(({ name }) => name))
    .toEqual(expect.arrayContaining(["files_write_file", "memory_read_graph", "everything_get-sum"]));

  const path = space.path(`files/${who}.txt`);
  await call("files_write_file", { path, content: "é語😀 draft" });
  await call("files_edit_file", { path, edits: [{ oldText: "draft", newText: "final" }] });
  expect(space.read(`files/${who}.txt`)).toBe("é語😀 final");
  expect(textOf(await call("files_read_text_file", { path }))).toBe("é語😀 final");
  expect(outcomeOf(await call("files_read_text_file", { path: `${path}.missing` })).code).toBe("tool_error");

  const entity = { name: who, entityType: "client", observations: ["was here"] };
  await call("memory_create_entities", { entities: [entity] });
  expect((await call("memory_open_nodes", { names: [who] })).structuredContent).toMatchObject({ entities: [entity] });
  expect(space.read("memory.jsonl")).toContain(`"${who}"`);

  expect(textOf(await call("everything_get-sum", { a: 2, b: 40 }))).toContain("42");
  expect((await call("everything_get-tiny-image", {})).content).toContainEqual(
    expect.objectContaining({ type: "image" }),
  );
  const links = (await call("everything_get-resource-links", { count: 2 })).content as { uri?: string }[];
  const { uri } = links.at(-1);
  expect((await client.readResource({ uri })).contents).toMatchObject([{ uri }]);
  expect((await client.listResourceTemplates()).resourceTemplates).not.toEqual([]);
  const prompt = await client.getPrompt({ name: "everything_args-prompt", arguments: { city: "Oslo" } });
  expect(JSON.stringify(prompt.messages)).toContain("Oslo");
  const ref = { type: "ref/prompt", name: "everything_completable-prompt" } as const;
  const { completion } = await client.complete({ ref, argument: { name: "department", value: "E" } });
  expect(completion.values).toEqual(["Engineering"]);
  expect(client.getInstructions()).toContain("Everything");

  const recorded = (await space.json("log")).filter(({ args }) => args?.path === path);
  expect(recorded.map(({ status }) => status)).toEqual(["completed", "completed", "completed"]);
});

test("a legacy client hears of updates to a resource that it subscribed to, and so does a modern one", async () => {
  const heard = { legacy: [], modern: [] };
  const noting = (era: string) => (client) => {
    client.fallbackNotificationHandler = async ({ params }) => void heard[era].push(params?.uri);
  };
  const legacy = await connectV1(gateway, { prepare: noting("legacy") });
  const modern = await connectV2(gateway, { prepare: noting("modern") });
  const { uri } = (await legacy.listResources()).resources.find((resource) => resource.uri.startsWith("demo:"));
  await legacy.subscribeResource({ uri });
  await modern.listen({ resourceSubscriptions: [uri] });
  await legacy.callTool({ name: "everything_toggle-subscriber-updates", arguments: {} });
  await expect.poll(() => [heard.legacy.includes(uri), heard.modern.includes(uri)]).toEqual([true, true]);
});
