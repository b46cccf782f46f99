import { readFileSync } from "node:fs";
import { expect, it, onTestFinished, vi } from "vitest";
import { printTable } from "../../src/cli/output.js";
import { COMMANDS, SECTIONS } from "../../src/cli/usage.js";
import { CHECKOUT, Workspace } from "../support/workspace.js";

vi.setConfig({ testTimeout: 240_000 });

const nameOf = ({ syntax }: { syntax: string }) => syntax.split(" ")[0];

it("the manual's table names every command, and no other", () => {
  const [table = ""] = readFileSync(`${CHECKOUT}/docs/commands.md`, "utf8").split("\n## ");
  const links = [...table.matchAll(/^\| \[(.*?)\]\(/gm)].map(([, text]) => text).join();
  const named = [...links.matchAll(/(?:^|,\s?)`([a-z-]+)/g)].map(([, name]) => name);
  expect(new Set(named)).toEqual(new Set(COMMANDS.map(nameOf)));
});

it("the help lists each command under its heading", async () => {
  const { stdout } = await new Workspace().run("--help");
  for (const { heading, commands } of SECTIONS) {
    const section = stdout.split("\n\n").find((part) => part.startsWith(`${heading}:`));
    expect(section?.match(/(?<=^ {2})[a-z-]+/gm)).toEqual(commands.map(nameOf));
  }
});

it("a suggested command keeps the config and the user, and an approver learns that a yes is remembered", async () => {
  const space = new Workspace();
  const { entry } = space.scripted("mail", { tools: { send: {} } });
  const card = { risk: "approval", who: "user.id == 'ana'", approval: { remember: "10m" } };
  const config = { users: { ana: {} }, servers: { mail: entry }, tools: { "mail/send": card } };
  space.write("my mail.json", JSON.stringify(config));
  const run = (...args: string[]) => space.run(...args, "--config", "my mail.json");

  expect((await run("call", "mail_send")).stderr).toContain("give --user ID");
  expect((await run("call", "zzz", "--user", "ana")).stderr).toContain("tools --user ana --config 'my mail.json'");
  await run("call", "mail_send", "--user", "ana");
  expect((await run("approvals")).stdout).toContain("other calls of this tool for 10m");
  expect((await run("review")).stdout).toContain("review --accept [PATTERN] --config 'my mail.json'");
});

it.each([
  [{ isTTY: true, columns: 30 }, 30],
  [{ isTTY: true, columns: 200 }, 46],
  [{ isTTY: false, columns: 30 }, 46],
])("on %j, a row with a long description is %d wide", (screen, width) => {
  const { isTTY, columns } = process.stdout;
  onTestFinished(() => void Object.assign(process.stdout, { isTTY, columns }));
  Object.assign(process.stdout, screen);
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  printTable([["name", { text: "x".repeat(99), most: 40 }]]);
  const [[line]] = write.mock.calls;
  write.mockRestore();
  expect(line).toBe(`name  ${"x".repeat(width - 7)}…\n`);
});
