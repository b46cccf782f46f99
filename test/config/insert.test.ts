import { parse as parseJson } from "jsonc-parser";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { withAdditions } from "../../src/config/insert.js";

const ADDED = [{ name: "new", value: { command: "x", args: ["a"] }, comment: ["from\nevil: true"] }];
const NEW = { command: "x", args: ["a"] };

it("adds to a section's end, and keeps the author's spacing, comments and line ends", () => {
  const before = "# mine\r\nmcpServers:\r\n    old:   { command: y }    # aligned\r\n\r\n# cards\r\ntools: {}\r\n";
  expect(withAdditions(before, false, "servers", ADDED)).toBe(
    before.replace(
      "aligned\r\n",
      "aligned\r\n\r\n    # from\\nevil: true\r\n    new:\r\n      command: x\r\n      args: [a]\r\n",
    ),
  );
});

it.each([
  "",
  "# only a comment",
  "servers:\n",
  "servers: {}",
  "servers: { old: { command: y } }\ntools: {}",
  "{ tools: {} }",
  "servers:\n  old:\n    command: |\n      y\ntools: {}\n",
])("adds to the layout %j", (before) => {
  const was = parse(before) ?? {};
  expect(parse(withAdditions(before, false, "servers", ADDED))).toEqual({
    ...was,
    servers: { ...was.servers, new: NEW },
  });
});

it("keeps JSON as JSON, with its comments", () => {
  const after = withAdditions('{\n  // mine\n  "mcpServers": {\n    "old": {},\n  }\n}\n', true, "servers", ADDED);
  expect(after).toContain("// mine");
  expect(parseJson(after)).toEqual({ mcpServers: { old: {}, new: NEW } });
});
