// A tool that `sends` asks once its user has seen both outside text and private data, by any route.
import { describe, expect, test } from "vitest";
import { textOf } from "../support/clients.js";
import { CONFIRM, ERAS } from "../support/hosts.js";
import { openSite } from "./site.js";

const embedded = { type: "resource", resource: { uri: "vault://plans", text: "The plans" } };
const { space, join } = openSite(
  {
    tools: {
      web: { text: "A page" },
      web_broken: { fail: "An error page" },
      inbox: { text: "A letter" },
      attachment: { result: { content: [embedded] } },
      post: {},
      post_often: {},
      careful: {},
    },
    resources: { "vault://plans": { text: "The plans" }, "vault://keys": { text: "The keys" } },
  },
  {
    server: { resources: { rules: [{ deny: "uri == 'vault://keys'" }], returns: { private: true } } },
    tools: {
      "shop/web*": { risk: "read", returns: { untrusted: true } },
      "shop/inbox": { risk: "read", returns: { private: true } },
      "shop/post*": { sends: true },
      "shop/post_often": { risk: "approval", approval: { remember: "1h" } },
      "shop/careful": { rules: [{ deny: "seen.untrusted", message: "Not after outside text." }] },
    },
  },
);

describe.each(ERAS)("a %s client", (era) => {
  test.each([
    ["a tool", ({ call }) => call("inbox")],
    ["a resource", ({ client }) => client.readResource({ uri: "vault://plans" })],
    ["a resource inside a result", ({ call }) => call("attachment")],
  ])("is asked before sending, after outside text and private data from %s", async (_route, readPrivate) => {
    const member = await join(era);
    await member.call("web");
    expect(await member.code("post")).toBe("completed");
    await readPrivate(member);
    expect(await member.code("post")).toBe("approval_pending");
    expect(await (await join(era)).code("post")).toBe("completed");
  });

  test("has seen nothing of a resource that it was refused", async () => {
    const { client, call, code } = await join(era);
    await call("web");
    await expect(client.readResource({ uri: "vault://keys" })).rejects.toThrow("Refused");
    expect(await code("post")).toBe("completed");
  });
});

test("an error from an outside tool is outside text too, and rules can read `seen`", async () => {
  const { call, code } = await join("legacy");
  expect(await code("careful")).toBe("completed");
  await call("web_broken");
  expect(textOf(await call("careful"))).toContain("Not after outside text.");
});

test("a remembered yes does not answer the flow rule", async () => {
  const { call, forms } = await join("legacy", { answer: () => CONFIRM });
  for (const name of ["post_often", "post_often", "web", "inbox", "post_often", "post_often"]) await call(name);
  expect(forms).toHaveLength(3);
});

test("what a user saw in one process counts in another", async () => {
  const { call, user } = await join("modern");
  await Promise.all([call("web"), call("inbox")]);
  expect(await space.run("call", "post", "--user", user)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("approval_pending"),
  });
});
