import { expect, test } from "vitest";
import { fitTools } from "../../src/providers/fit.js";
import { portableSchema } from "../../src/providers/schema/portable.js";
import { strictSchema, withoutFillers } from "../../src/providers/schema/strict.js";
import { FORMATS } from "../../src/providers/toolset.js";

const string = { type: "string" };
const object = (properties: object, rest = {}) => ({ type: "object", properties, ...rest });

test("a union at the root becomes one object that needs only what every branch needs", () => {
  const branches = [
    object({ kind: { const: "a" }, x: string }, { required: ["kind", "x"] }),
    object({ kind: { const: "b" } }, { required: ["kind"], additionalProperties: false }),
  ];
  expect(portableSchema({ oneOf: branches })).toEqual(
    object({ kind: { anyOf: [{ const: "a" }, { const: "b" }] }, x: string }, { required: ["kind"] }),
  );
});

test("references are filled in, and a recursive type is spelled out once", () => {
  const schema = object(
    { tree: { $ref: "#/$defs/node" } },
    { $defs: { node: object({ next: { $ref: "#/$defs/node" } }) } },
  );
  expect(portableSchema(schema)).toEqual(object({ tree: object({ next: { type: "object" } }) }));
});

test("older spellings become 2020-12, and parameters named like keywords stay", () => {
  const old = {
    n: { type: "number", minimum: 0, exclusiveMinimum: true, required: true },
    list: { type: "array" },
    $ref: string,
    nullable: string,
  };
  expect(portableSchema(object(old)).properties).toEqual({
    n: { type: "number", exclusiveMinimum: 0 },
    list: { type: "array", items: {} },
    $ref: string,
    nullable: string,
  });
});

test("strict mode asks for null in place of an optional parameter, and the tool never sees it", () => {
  const portable = portableSchema(
    object({ rows: { type: "array", items: object({ url: { ...string, format: "uri" } }) } }, { required: ["rows"] }),
  );
  const url = { description: '(format: "uri")', anyOf: [string, { type: "null" }] };
  expect(strictSchema(portable)).toMatchObject({
    additionalProperties: false,
    properties: { rows: { items: { properties: { url }, required: ["url"], additionalProperties: false } } },
  });
  expect(withoutFillers({ rows: [{ url: null }, { url: "a" }] }, [portable])).toEqual({ rows: [{}, { url: "a" }] });
});

test.each([
  ["a free-form map", { type: "object" }],
  ["a value of any type", {}],
  ["an optional parameter for which null has a meaning", { type: ["string", "null"] }],
])("a tool with %s is not made strict", (_what, parameter) => {
  expect(strictSchema(portableSchema(object({ parameter })))).toBeUndefined();
});

test("a changed name never takes another tool's", () => {
  const names = ["a.b", "a_b", "12306_search", "x".repeat(70)];
  const { fitted } = fitTools(
    names.map((name) => ({ name })),
    FORMATS.gemini.limits,
  );
  expect(fitted.map(({ name }) => name)).toEqual([
    expect.stringMatching(/^a_b_\w{6}$/),
    "a_b",
    "_12306_search",
    expect.stringMatching(/^x{57}_\w{6}$/),
  ]);
});

test("what a provider cannot take is left out with the reason, and the rest stays", () => {
  const doubling = Array.from({ length: 30 }, (_, n) =>
    object({ a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } }),
  );
  const offered = [
    { name: "remote", inputSchema: object({ a: { $ref: "other.json" } }) },
    { name: "odata", inputSchema: object({ $filter: string }) },
    { name: "huge", inputSchema: { $ref: "#/$defs/0", $defs: { ...doubling, 30: string } } },
    { name: "fine" },
  ];
  const { fitted, leftOut } = fitTools(offered, FORMATS.anthropic.limits);
  expect(fitted.map(({ name }) => name)).toEqual(["fine"]);
  expect(leftOut.map(({ reason }) => reason).join("\n")).toMatch(/"other.json".*\n.*"\$filter".*\n.*20000 parts/);
  const many = Array.from({ length: 129 }, (_, n) => ({ name: `t${n}` }));
  expect(fitTools(many, FORMATS.openai.limits).leftOut).toEqual([
    { name: "t128", reason: expect.stringContaining("at most 128") },
  ]);
});
