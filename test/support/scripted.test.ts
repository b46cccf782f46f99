import { expect, test } from "vitest";
import { connectV1, connectV2, RawLineClient } from "./clients.js";
import { Workspace } from "./workspace.js";

test.each([
  ["legacy", connectV1],
  ["modern", connectV2],
] as const)("the official client accepts the scripted server's %s era", async (era, connect) => {
  const script = {
    era,
    tools: { echo: {} },
    prompts: { hi: { text: "Hi" } },
    resources: { "note://1": { text: "A" } },
  };
  const server = new Workspace().scripted("s", script);
  const client = await connect(server.entry);

  expect((await client.listTools()).tools).toMatchObject([{ name: "echo" }]);
  expect((await client.callTool({ name: "echo", arguments: { a: 1 } })).structuredContent).toEqual({ a: 1 });
  expect((await client.getPrompt({ name: "hi" })).messages).toMatchObject([{ content: { text: "Hi" } }]);
  expect((await client.readResource({ uri: "note://1" })).contents).toMatchObject([{ text: "A" }]);
  expect(server.calls("echo")).toEqual([{ a: 1 }]);
});

test("the scripted server keeps digits, in its log and in its echo", async () => {
  const server = new Workspace().scripted("s", { tools: { echo: {} } });
  const client = new RawLineClient(server.entry);
  const args = '{"row":1234567890123456789}';
  client.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":${args}}}`);

  expect((await client.answerTo(1)).text).toContain(`"structuredContent":${args}`);
  expect(server.lines("tools/call")[0]).toContain(args);
});
