import { expect, test } from "vitest";
import { Payload } from "../../src/core/payload.js";
import { data, gives, openDesk, textOf } from "./desk.js";

const lost = (late) => ({ kind: "lost", code: "timeout", message: "No answer came.", late });
const ONCE = { pay: { risk: "write", once: { key: "args.id" } } };

test("a late answer settles an unknown call, and repeats then get it", async () => {
  let answerLate;
  const desk = await openDesk(ONCE, () => lost(new Promise((resolve) => (answerLate = resolve))));
  const first = await desk.call("pay", { id: 1 });
  expect(await desk.call("pay", { id: 1 })).toMatchObject({ status: "unknown", code: "timeout", call: first.call });
  answerLate({ result: Payload.of({ content: [{ type: "text", text: "Paid." }] }) });
  await expect.poll(async () => (await desk.parts.store.record.find(first.call)).status).toBe("completed");
  expect(textOf(await desk.call("pay", { id: 1 }))).toBe("Paid.");
  expect(desk.received).toHaveLength(1);
});

test("an error keeps the key unless the tool is atomic", async () => {
  const desk = await openDesk(ONCE, () => gives({ content: [], isError: true }));
  expect([(await desk.call("pay", { id: 1 })).code, (await desk.call("pay", { id: 1 })).code]).toEqual([
    "tool_error",
    "tool_error",
  ]);
  expect(desk.received).toHaveLength(1);
});

test("repeating a guarded call whose outcome is unknown asks", async () => {
  const desk = await openDesk({ pay: { risk: "guarded", rules: [{ deny: "false" }] } }, () => lost());
  const statuses = [];
  for (const n of [1, 1, 2]) statuses.push((await desk.call("pay", { n })).status);
  expect(statuses).toEqual(["unknown", "pending", "unknown"]);
});

test("a tool that sends asks once both kinds were seen, until the window has passed", async () => {
  const desk = await openDesk({
    web: { risk: "read", returns: { untrusted: true } },
    inbox: { risk: "read", returns: { private: true } },
    mail: { risk: "write", sends: true },
  });
  const mail = async (user) => (await desk.call("mail", {}, { user })).status;
  await desk.call("web");
  expect(await mail("ana")).toBe("completed");
  await desk.call("inbox");
  expect([await mail("ana"), await mail("ben")]).toEqual(["pending", "completed"]);
  for (const expected of ["pending", "pending"]) {
    desk.time += 3_000_000;
    expect(await mail("ana")).toBe(expected);
  }
  desk.time += 3_600_001;
  expect(await mail("ana")).toBe("completed");
});

test("only the same user can page through a cut result", async () => {
  const text = `${"a".repeat(100)}${"b".repeat(50)}`;
  const desk = await openDesk({ dump: { risk: "read", returns: { max_chars: 100 } } }, () =>
    gives({ content: [{ type: "text", text }] }),
  );
  const cut = textOf(await desk.call("dump"));
  const [id] = cut.match(/r_[0-9a-f]+/);
  expect(cut).not.toContain("bb".repeat(5));
  expect(textOf(await desk.call("read_result", { id, offset: 100 }))).toContain("b".repeat(50));
  expect((await desk.call("read_result", { id, offset: 100 }, { user: "ben" })).status).toBe("failed");
});

test("secrets and omitted arguments reach neither the record nor, for secrets, the model", async () => {
  const secret = "sk-test-0123456789";
  const login = {
    risk: "write",
    log: { omit: ["password"], result: "full" },
    lookup: { strength: { tool: "s/rate", args: { text: "args.password" } } },
    rules: [{ deny: "args.name == 'x'", message: "Not with {{ args.password }}." }],
  };
  const echo = (_name, params) => data({ got: params.arguments, secret });
  const desk = await openDesk({ login, rate: { risk: "read" } }, echo, { secrets: [secret] });
  const outcome = await desk.call("login", { name: secret, password: "correct-horse" });
  await desk.call("login", { name: "x", password: "correct-horse" });
  expect(outcome.result.text).not.toContain(secret);
  expect(desk.received[1].arguments).toEqual({ name: secret, password: "correct-horse" });
  expect(JSON.stringify(await desk.record())).not.toMatch(/correct-horse|sk-test/);
});

test("no record, no call", async () => {
  const desk = await openDesk({ pay: { risk: "write" } });
  await desk.parts.store.close();
  expect((await desk.call("pay")).code).toBe("store_unavailable");
  expect(desk.received).toEqual([]);
});
