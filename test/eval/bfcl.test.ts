import { expect, test } from "vitest";
import { parseKeepingFloats } from "../../src/eval/bfcl/python-values.js";
import { type ExpectedCall, scoreBfcl } from "../../src/eval/bfcl/score.js";
import { standIn } from "../providers/stand-in.js";
import { Desk } from "./desk.js";

function expecting(type: string, options: string): ExpectedCall {
  const [outer, inner] = type.split(" of ");
  const properties = { x: { type: outer, items: { type: inner } } };
  return {
    function: { name: "f", parameters: { properties } },
    accepted: { x: parseKeepingFloats(options) as unknown[] },
  };
}
const made = (args: string) => ({ tool: "f", args: parseKeepingFloats(args) });

test.each([
  ["integer", "[5]", '{"x":5}', true],
  ["integer", "[5]", '{"x":5.0}', false],
  ["integer", "[5]", '{"x":"5"}', false],
  ["integer", "[5]", "{}", false],
  ["integer", '[5,""]', "{}", true],
  ["integer", "[5]", '{"x":5,"y":1}', false],
  ["float", "[5.0]", '{"x":5}', true],
  ["boolean", "[true]", '{"x":1}', false],
  ["string", '["New York, NY"]', '{"x":"new-york ny"}', true],
  ["string", '["1.5"]', '{"x":"15"}', true],
  ["array of float", "[[1.0,2.5]]", '{"x":[1,2.5]}', false],
  ["array of float", '[[1.0,2.5],""]', '{"x":[1,2.5]}', true],
  ["array of string", '[["A b","c"]]', '{"x":["ab","C"]}', true],
  ["array of string", '[["a","b"]]', '{"x":["b","a"]}', false],
  ["array of string", '[["a"],""]', '{"x":[]}', true],
  ["array of array", '[[["A"]]]', '{"x":[["a"]]}', false],
  ["array of float", '["my_data"]', '{"x":"my_data"}', true],
  ["array of float", '["my_data"]', '{"x":"mydata"}', false],
  ["dict", '[{"a":["X"],"b":[1,""]}]', '{"x":{"a":"x"}}', true],
  ["dict", '[{"a":["X"]}]', '{"x":{"a":"x","c":1}}', false],
  ["array of dict", '[[{"a":[1]},{"a":[2]}]]', '{"x":[{"a":2},{"a":1}]}', false],
])("for a %s that accepts %s, whether %s passes is %s", (type, options, args, passes) => {
  expect(scoreBfcl([expecting(type, options)], [made(args)]) === undefined).toBe(passes);
});

test("parallel calls pass in any order, and are paired greedily", () => {
  const calls = [made('{"x":2}'), made('{"x":1}')];
  expect(scoreBfcl([expecting("integer", "[1]"), expecting("integer", "[2]")], calls)).toBeUndefined();
  expect(scoreBfcl([expecting("integer", "[1,2]"), expecting("integer", "[2]")], calls)?.mode).toBe("wrong_arguments");
});

const FUNCTION = {
  name: "math.half",
  parameters: { type: "dict", properties: { n: { type: "integer" }, by: { type: "float" } }, required: ["n"] },
};
const line = (id: string) =>
  JSON.stringify({ id, question: [[{ role: "user", content: "Half of 4?" }]], function: [FUNCTION] });
const answer = (id: string) => JSON.stringify({ id, ground_truth: [{ "math.half": { n: [4] } }] });

test("a BFCL file is asked in the provider's form and scored, with no config", async () => {
  const { url, requests } = await standIn(
    ['{"n":4}', '{"n":4.0}', '{"n":4}', '{"n":'].map((args) => ({ calls: [["math_half", args]] })),
  );
  const desk = new Desk();
  const file = desk.write(
    "cases.json",
    `\ufeff${["simple_0", "simple_1", "irrelevance_0", "irrelevance_1"].map(line).join("\r\n")}`,
  );
  desk.write("possible_answer/cases.json", ["simple_1", "simple_0"].map(answer).join("\n"));
  const { trials } = await desk.evaluate(url, "", { file, stage: () => expect.unreachable() });
  expect(trials.map(({ mode, verdict }) => mode ?? verdict)).toEqual([
    "pass",
    "wrong_arguments",
    "needless_tool",
    "pass",
  ]);
  expect(requests[0]?.body.tools[0].function.parameters).toMatchObject({
    type: "object",
    properties: { by: { type: "number" } },
  });
});

test.each([
  ['{"id":', "cases.json:2: this line is not JSON"],
  [line("simple_9"), 'has no answer for "simple_9"'],
  [line("simple_java_1"), "cases.json:2: id: only the single-turn Python categories"],
  [line("simple_1").replace('"name"', '"nam"'), "cases.json:2: function.0.name"],
])("a wrong BFCL line is reported before the model is asked: %#", async (wrong, message) => {
  const { url, requests } = await standIn([]);
  const desk = new Desk();
  const answers = desk.write("answers.json", answer("simple_0"));
  const file = desk.write("cases.json", `${line("simple_0")}\n${wrong}`);
  await expect(desk.evaluate(url, "", { file, answers })).rejects.toThrow(message);
  expect(requests).toEqual([]);
});
