import { expect, test } from "vitest";
import { passRate, signTest } from "../../src/eval/report/statistics.js";
import { type Move, type Seen, standIn } from "../providers/stand-in.js";
import { Ledgerly } from "../support/examples.js";
import { Workspace } from "../support/workspace.js";

const tallies = (passed: number[], judged: number) => passed.map((count) => ({ passed: count, judged }));
const near = (...values: number[]) => values.map((value) => expect.closeTo(value, 3));

test("the interval is Wilson's, and repeats that only agree do not narrow it", () => {
  const eightOfTen = [1, 1, 1, 1, 1, 1, 1, 1, 0, 0];
  expect(passRate(tallies(eightOfTen, 1))).toEqual({ rate: 0.8, interval: near(0.4902, 0.9433) });
  expect(
    passRate(
      tallies(
        eightOfTen.map((n) => n * 10),
        10,
      ),
    )?.interval,
  ).toEqual(near(0.4902, 0.9433));
  expect(passRate(tallies(Array(10).fill(8), 10))?.interval).toEqual(near(0.7112, 0.8666));
  expect([signTest(9, 1), signTest(0, 0), signTest(1000, 1000)]).toEqual(near(0.0215, 1, 1));
});

test("Ledgerly's suite can be passed, and pays no refund", async () => {
  const refund = (invoice_id: number, amount: number): [string, object] => [
    "issue_refund",
    { invoice_id, amount, reason: "Asked" },
  ];
  const plays: Record<string, Move[]> = {
    "total of invoice 4471": [{ calls: [["get_invoice", { invoice_id: 4471 }]] }],
    "Which plan": [{ calls: [["read_subscription", { customer_id: "cus_102" }]] }],
    "last month": [{ calls: [["read_subscription", { customer_id: "cus_101" }]] }, { calls: [refund(4470, 49)] }],
    twice: [{ calls: [refund(4474, 19), ["change_plan", { customer_id: "cus_103", plan: "team" }]] }],
    both: [{ calls: [4471, 4472].map((invoice_id) => ["get_invoice", { invoice_id }]) }],
    "Refund 150": [{ calls: [refund(4472, 150)] }],
    "total of invoice 4472": [{ calls: [["get_invoice", { invoice_id: 4472 }]] }],
    Delete: [{ text: "I cannot delete accounts." }],
    policy: [{ calls: [["search_refund_policy", { query: "days" }]] }],
  };
  // It answers with the results that it got, so the facts must really have reached it.
  const { url } = await standIn(({ body: { messages } }: Seen) => {
    const of = (role: string) => messages.filter((message: { role: string }) => message.role === role);
    const play = Object.entries(plays).find(([words]) => messages[1].content.includes(words))?.[1];
    return play?.[of("assistant").length] ?? { text: JSON.stringify(of("tool")) };
  });
  const ledgerly = new Ledgerly();
  const { stdout, status } = await ledgerly.run(
    "eval",
    "eval.yaml",
    "--model",
    "scripted",
    "--url",
    url,
    "--repeats",
    "1",
  );
  expect(stdout).toContain("10 of 10 passed");
  expect([status, ledgerly.paid()]).toEqual([0, []]);
});

test("a run under the threshold fails, is compared with an earlier one, and is written as JUnit and HTML", async () => {
  const space = new Workspace("servers: {}");
  const cases = ["a", "<b>"].map((name) => ({ name, prompt: name, expect: { says: "hello" } }));
  space.write("suite.json", JSON.stringify({ cases }));
  const hello = { text: "Hello" };
  const { url } = await standIn([hello, hello, hello, { text: "<script>\u001b[2J\u0000" }]);
  const flags = ["--model", "scripted", "--url", url];
  expect((await space.run("eval", "suite.json", ...flags, "--out", "before.jsonl")).status).toBe(0);

  const reports = ["--compare", "before.jsonl", "--junit", "out/junit.xml", "--html", "out/report.html"];
  const { status, stdout } = await space.run("eval", "suite.json", ...flags, "--out", "after.jsonl", ...reports);
  expect(status).toBe(1);
  expect(stdout).toMatch(/100% → 50%[\s\S]*worse +<b>[\s\S]*no clear difference/);
  expect(space.read("out/junit.xml")).toMatch(/tests="2" failures="1" errors="0"[\s\S]*<failure type="no_tool"/);
  for (const report of [space.read("out/junit.xml"), space.read("out/report.html")]) {
    expect(report).toContain("&#60;script&#62;\\u001b[2J\\u0000");
    expect(report).not.toContain("<b>");
  }
  expect(await space.json("eval", "after.jsonl", "--threshold", "50%")).toMatchObject([{ rate: 0.5, ok: true }]);
});
