import { ConfigError } from "../core/errors.js";
import { readNumber } from "../core/json.js";

export type Path = readonly PropertyKey[];

/** A file's value, which remembers where each part was written. */
export interface Document {
  readonly value: unknown;
  /** `toolcard.yaml:14:11` for a path, or for its nearest written ancestor. */
  locate(path: Path, part?: "key"): string;
}

/** A parsed value, whichever the syntax. `at` is an offset into the text. */
export type Written =
  | { readonly at: number; readonly scalar: unknown; readonly source: string }
  | { readonly at: number; readonly items: readonly Written[] }
  | { readonly at: number; readonly members: readonly Member[] };

export interface Member {
  readonly key: string;
  readonly at: number;
  readonly value: Written;
}

export class SyntaxFault extends Error {
  constructor(
    readonly at: number,
    message: string,
  ) {
    super(message);
  }
}

export const MAX_NESTING = 100;
export const TOO_DEEP = `The file passes the limit of ${MAX_NESTING} levels.`;

/** Throws `ConfigError`. Where `isText` holds, a number or a boolean is kept as it was typed, so that 1.10 stays 1.10. */
export function documentOf(
  name: string,
  text: string,
  parse: (text: string) => Written,
  isText: (path: Path) => boolean,
): Document {
  const placeOf = (at: number): string => {
    const lines = text.slice(0, at).split("\n");
    return `${name}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  };
  try {
    const root = parse(text);
    return { value: plainValue(root, [], isText), locate: (path, part) => placeOf(offsetOf(root, path, part)) };
  } catch (error) {
    // A parser recurses, and so runs out of stack before the levels can be counted.
    if (error instanceof RangeError) throw new ConfigError(`${placeOf(0)}: ${TOO_DEEP}`);
    throw error instanceof SyntaxFault ? new ConfigError(`${placeOf(error.at)}: ${error.message}`) : error;
  }
}

function plainValue(written: Written, path: Path, isText: (path: Path) => boolean): unknown {
  if (path.length > MAX_NESTING) throw new SyntaxFault(written.at, TOO_DEEP);
  if ("items" in written) return written.items.map((item, index) => plainValue(item, [...path, index], isText));
  if ("members" in written) {
    const object: Record<string, unknown> = {};
    for (const { key, at, value } of written.members) {
      if (key === "__proto__") throw new SyntaxFault(at, `"__proto__" cannot be a key here. Use another name.`);
      if (Object.hasOwn(object, key))
        throw new SyntaxFault(at, `${JSON.stringify(key)} is given twice. Merge the two, or remove one.`);
      object[key] = plainValue(value, [...path, key], isText);
    }
    return object;
  }
  const { scalar, source } = written;
  if (typeof scalar !== "number" && typeof scalar !== "boolean") return scalar;
  if (isText(path)) return source;
  return /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/.test(source) ? readNumber(source) : scalar;
}

/** A scalar is named by its own place, and a list or a map by its key's, which is the line that a person looks for. */
function offsetOf(root: Written, path: Path, part?: "key"): number {
  let [written, at] = [root, root.at];
  for (const key of path) {
    const member = "members" in written ? written.members.find((one) => one.key === key) : undefined;
    const next = member?.value ?? ("items" in written ? written.items[key as number] : undefined);
    if (!next) break;
    written = next;
    at = member && (part === "key" || !("scalar" in next) || next.scalar === null) ? member.at : next.at;
  }
  return at;
}
