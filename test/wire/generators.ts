import fc from "fast-check";

/** Fixed, so that CI is repeatable. FUZZ_SEED and FUZZ_RUNS explore further. */
export const SEEDED = {
  seed: Number(process.env.FUZZ_SEED ?? 20260728),
  numRuns: Number(process.env.FUZZ_RUNS ?? 250),
};

const space = fc.constantFrom("", "", "", " ", "\t", "\n", "\r\n  ");
const unit = fc.constantFrom(...'ab"\\/{}[],: \n\u2028é語😀');
const KEYS = ["id", "result", "error", "method", "resultType", "__proto__", "constructor", "toJSON", "a", ""];

/** A JSON string in which any character may be written as an escape. */
export const spelt = (text: string) =>
  fc.infiniteStream(fc.nat(3)).map((choices) => {
    const escaped = (char: string) =>
      char.replace(/[\s\S]/g, (half) => `\\u${half.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const chars = [...text].map((char) => (choices.next().value ? JSON.stringify(char).slice(1, -1) : escaped(char)));
    return `"${chars.join("")}"`;
  });

const padded = (text: fc.Arbitrary<string>) => fc.tuple(space, text, space).map((parts) => parts.join(""));
const anyString = fc.string({ unit, maxLength: 8 }).chain(spelt);
const key = fc.oneof({ weight: 3, arbitrary: fc.constantFrom(...KEYS).chain(spelt) }, anyString);
export const member = (name: fc.Arbitrary<string>, value: fc.Arbitrary<string>) =>
  fc.tuple(padded(name), padded(value)).map((parts) => parts.join(":"));

/** JSON as text, with what `JSON.stringify` never writes: duplicate keys, needless escapes, long numbers. */
export const { valueText, objectText } = fc.letrec<{ valueText: string; objectText: string }>((tie) => ({
  valueText: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom("null", "true", "0", "-1.50", "1e3", "1234567890123456789", "0.12345678901234567891"),
    anyString,
    fc.array(padded(tie("valueText")), { maxLength: 3 }).map((items) => `[${items.join(",")}]`),
    tie("objectText"),
  ),
  objectText: fc
    .tuple(fc.array(member(key, tie("valueText")), { maxLength: 4 }), space)
    .map(([members, gap]) => `{${members.join(",")}${gap}}`),
}));

/** Where to cut bytes into chunks. */
export const cuts = fc.array(fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 200 })), { minLength: 1 });

export function chunksOf(bytes: Buffer, sizes: readonly number[]): Buffer[] {
  const chunks: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]));
  }
  return chunks;
}
