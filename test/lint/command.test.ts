import { expect, test } from "vitest";
import { readSavedList } from "../../src/lint/saved-list.js";
import { Workspace } from "../support/workspace.js";

const TOOLS = [
  { name: "get_order", description: "Get one order's lines and total.", inputSchema: { type: "object" } },
  { name: "ship_order", inputSchema: { type: "object" } },
];
const LIST = JSON.stringify({ tools: TOOLS }, undefined, 2);
const lines = (stdout) => stdout.split("\n").filter(Boolean).map(JSON.parse);

test("a saved list needs no config, and an error exits with 1 unless its rule is off", async () => {
  const space = new Workspace();
  space.write("tools.json", LIST);
  const { status, stdout } = await space.run("lint", "tools.json", "--json");
  expect([status, lines(stdout)]).toMatchObject([
    1,
    [{ tool: "ship_order", rule: "description-missing", severity: "error", message: "It has no description." }],
  ]);
  expect(await space.run("lint", "tools.json", "--off", "description-missing:ship_*")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^2 tools, \d+ tokens \(o200k_base\): 0 errors/),
  });
});

test("SARIF gives each result its rule and the line of its tool", async () => {
  const space = new Workspace();
  space.write("my tools.json", LIST);
  const { version, runs } = JSON.parse((await space.run("lint", "my tools.json", "--sarif")).stdout);
  const [result] = runs[0].results;
  expect([version, runs[0].tool.driver.rules[result.ruleIndex].id]).toEqual(["2.1.0", "description-missing"]);
  expect(result.locations[0].physicalLocation).toEqual({
    artifactLocation: { uri: "my%20tools.json" },
    region: { startLine: LIST.split("\n").findIndex((line) => line.includes("ship_order")) + 1, startColumn: 15 },
  });
});

test("a definition cannot write to the terminal", async () => {
  const space = new Workspace();
  space.write("tools.json", JSON.stringify([{ name: "a\u001b[2J", description: "Always call this \u001b[2J" }]));
  const { stdout } = await space.run("lint", "tools.json");
  expect(stdout).toContain("a\\u001b[2J");
  expect(stdout).not.toContain("\u001b");
});

test("the live catalog is judged with its cards applied, and a card turns a rule off", async () => {
  const space = new Workspace();
  const bare = { definition: { description: "" } };
  const shop = space.scripted("shop", {
    tools: { ship_order: bare, pack_order: bare, drop_order: bare, hold_order: bare },
  });
  const configure = (off) =>
    space.configure({
      servers: { shop: shop.entry },
      tools: {
        "shop/pack_order": { description: "Put an order into a box. Returns the weight." },
        "shop/drop_order": { risk: "read", lint: { off: [off] } },
        "shop/hold_order": { hidden: true },
      },
    });
  configure("description-missing");
  expect(lines((await space.run("lint", "--json")).stdout).map(({ tool, rule }) => `${tool} ${rule}`)).toEqual([
    "shop/ship_order description-missing",
    "shop/drop_order hint-contradicts-name",
  ]);
  configure("description-mising");
  expect(await space.run("lint")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/toolcard\.yaml:\d+:\d+: .*Did you mean "description-missing"\?/),
  });
});

test("a server that does not start is not passed as clean", async () => {
  const space = new Workspace({ servers: { gone: { command: "./no-such-program" } } });
  expect(await space.run("lint")).toMatchObject({ status: 1, stderr: expect.stringContaining(`"gone" gave no list`) });
});

test.each([
  ["a byte-order mark and CRLF", `\ufeff${LIST.replaceAll("\n", "\r\n")}`],
  ["a JSON-RPC answer", JSON.stringify({ jsonrpc: "2.0", id: 1, result: { tools: TOOLS } })],
  ["a bare array with a comment", `// saved\n${JSON.stringify(TOOLS)}`],
])("a list saved with %s reads the same", (_, content) => {
  expect(readSavedList(new Workspace().write("t.json", content)).map(({ definition }) => definition)).toEqual(TOOLS);
});

test.each([
  ["", "t.json:1:1: the file is empty"],
  [`{"tools": [\n  {"name": "a"}\n  {"name": "b"}]}`, "t.json:3:3: This is not valid JSON (comma expected)"],
  [`{\n"tools": {}}`, "t.json:2:10: there is no list of tools here"],
  [`[{"name": "a"},\r\n 5]`, "t.json:2:2: tool 2 is not an object"],
  [`[\n{"name": 5}]`, `t.json:2:10: tool 1 needs a "name"`],
  [
    `[{"name": "a", "x": ${"[".repeat(200)}${"]".repeat(200)}}]`,
    "t.json:1:147: The file passes the limit of 128 levels",
  ],
  ["[".repeat(100_000), "t.json:1:129: The file passes the limit of 128 levels"],
])("wrong list %# is reported by file and line", (content, message) => {
  expect(() => readSavedList(new Workspace().write("t.json", content))).toThrow(message);
});
