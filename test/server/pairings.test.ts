import { fileURLToPath } from "node:url";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, test } from "vitest";
import { connectV1, connectV2, RawHttpClient, RawLineClient, type Target, textOf } from "../support/clients.js";
import { Workspace } from "../support/workspace.js";
import { legacyCall, modernCall } from "./requests.js";

const PROGRAM = fileURLToPath(new URL("fixtures/asking-server.mjs", import.meta.url));
const ERAS = ["legacy", "modern"] as const;
const server = (era: string) => ({ command: process.execPath, args: [PROGRAM, era], risk: "write" });
const space = new Workspace({
  servers: {
    legacy: server("legacy"),
    modern: server("modern"),
    shy: { ...server("modern"), sampling: false, roots: false },
  },
});
const http = await space.serveHttp();
const lines = new RawLineClient(space.launch("serve"));
await lines.initialize({ elicitation: {} });

const capabilities = { elicitation: { form: {} }, sampling: {}, roots: {} };

/** An SDK client whose answers a test can change, and which notes what it was asked. */
async function host(era: string, target: Target) {
  const asked = [];
  const answers = {
    "elicitation/create": () => ({ action: "accept", content: { name: "Ana" } }) as object,
    "sampling/createMessage": () => ({ role: "assistant", model: "m", content: { type: "text", text: "Paris" } }),
    "roots/list": () => ({ roots: [{ uri: "file:///work" }] }),
  };
  const answer = ({ method, params }) => {
    asked.push(params);
    return answers[method]();
  };
  const keys =
    era === "modern" ? Object.keys(answers) : [ElicitRequestSchema, CreateMessageRequestSchema, ListRootsRequestSchema];
  const prepare = (client) => {
    for (const key of keys) client.setRequestHandler(key, answer);
  };
  const v1 = era === "legacy" ? await connectV1(target, { capabilities, prepare }) : undefined;
  const v2 = era === "modern" ? await connectV2(target, { capabilities, prepare }) : undefined;
  const call = async (name: string, label: string, options?: object) => {
    const params = { name, arguments: { label } };
    return textOf(await (v1 ? v1.callTool(params, undefined, options) : v2.callTool(params, options)));
  };
  return { asked, answers, call };
}

const hosts = await Promise.all(
  ERAS.flatMap((era) => [
    host(era, http).then((connected) => ({ era, way: "HTTP", ...connected })),
    host(era, space.launch("serve")).then((connected) => ({ era, way: "stdio", ...connected })),
  ]),
);

describe.each(hosts.flatMap((one) => ERAS.map((serverEra) => ({ ...one, serverEra }))))(
  "a $era client on $way and a $serverEra server",
  ({ era, way, serverEra, asked, answers, call }) => {
    const run = (tool: string, label: string, options?: object) =>
      call(`${serverEra}_${tool}`, `${era}-${way}-${label}`, options);
    const answerFormOnce = (answer: () => object) => {
      const usual = answers["elicitation/create"];
      answers["elicitation/create"] = () => {
        answers["elicitation/create"] = usual;
        return answer();
      };
    };

    test("a form is shown once, and the tool acts once on its answer", async () => {
      asked.length = 0;
      expect(await run("form", "form")).toBe("accept Ana");
      expect(asked).toMatchObject([{ message: "Who?", requestedSchema: { properties: { name: { type: "string" } } } }]);
      expect(await run("events", "form")).toBe(`${era}-${way}-form acted`);
    });

    test("a declined form reaches the tool as declined", async () => {
      answerFormOnce(() => ({ action: "decline" }));
      expect(await run("form", "declined")).toBe("decline nobody");
    });

    test("sampling and roots are answered by the client", async () => {
      asked.length = 0;
      expect(await run("sample", "sample")).toBe("Paris");
      expect(asked).toMatchObject([{ messages: [{ content: { text: "Capital?" } }], maxTokens: 10 }]);
      expect(await run("roots", "roots")).toBe("file:///work");
    });

    test("progress arrives while the tool runs, and cancelling stops the tool", async () => {
      const stop = new AbortController();
      await expect(
        run("wait", "wait", { signal: stop.signal, onprogress: () => stop.abort("enough") }),
      ).rejects.toThrow();
      await expect.poll(() => run("events", "wait")).toBe(`${era}-${way}-wait cancelled`);
    });
  },
);

// Without an SDK, whose clients may drop progress that arrives in one read with the result.
describe.each(ERAS.flatMap((era) => ERAS.map((serverEra) => ({ era, serverEra }))))(
  "a $era client and a $serverEra server",
  ({ era, serverEra }) => {
    test("two callers with one token each get their own progress, before the result", async () => {
      const callers = ["a", "b"].map(async (label) => {
        const client = new RawHttpClient(http);
        if (era === "legacy") await client.initialize();
        const params = { name: `${serverEra}_steps`, arguments: { label }, _meta: { progressToken: "p" } };
        const { messages } = await client.post(...(era === "legacy" ? legacyCall(params) : modernCall(params)));
        expect(messages).toMatchObject([
          ...[1, 2, 3].map((progress) => ({ params: { progressToken: "p", progress, total: 3, message: label } })),
          { id: 1, result: { content: [{ text: label }] } },
        ]);
      });
      await Promise.all(callers);
    });
  },
);

describe.each(ERAS)("a legacy client that cancels while a %s server's form is open", (serverEra) => {
  test("has the form taken down, and its late yes runs nothing", async () => {
    const label = `late-${serverEra}`;
    const call = (tool: string) => ({ name: `${serverEra}_${tool}`, arguments: { label } });
    lines.messages.length = 0;
    lines.send(legacyCall(call("form"), label)[0]);
    const form = await lines.find(({ method }) => method === "elicitation/create");
    lines.send({ method: "notifications/cancelled", params: { requestId: label } });
    const withdrawal = await lines.find(({ method }) => method === "notifications/cancelled");
    expect(withdrawal.params.requestId).toBe(form.id);
    lines.send({ id: form.id, result: { action: "accept", content: { name: "Ana" } } });
    await lines.request("tools/call", call("steps"));
    expect(textOf((await lines.request("tools/call", call("events"))).result)).toBe("");
    expect(lines.messages.filter(({ id }) => id === label)).toEqual([]);
  });
});

test.each(hosts)("a modern server whose sampling and roots are off cannot ask a $era client on $way", async (one) => {
  const asked = one.asked.length;
  for (const tool of ["sample", "roots"]) {
    expect(await one.call(`shy_${tool}`, "off").catch((error) => error.message)).toMatch(/sampling|roots/);
  }
  expect([one.asked.length, await one.call("shy_events", "off")]).toEqual([asked, ""]);
});
