import type { Document, Path } from "../../config/document.js";
import { parseOrThrow } from "../../config/faults.js";
import { readDocument } from "../../config/read-document.js";
import { SUITE } from "./schema.js";
import type { Suite } from "./suite.js";

const TEXT_KEYS: readonly unknown[] = ["name", "prompt", "user", "says", "never_says"];
const VALUE_KEYS: readonly unknown[] = ["args", "result"];

/** Throws `ConfigError`, with the file and the line of each fault. */
export function readSuite(file: string): Suite {
  const document = readDocument(file, isText);
  const locate: Document["locate"] = (path, part) => document.locate(asWritten(path, document.value), part);
  return { ...parseOrThrow(SUITE, document.value, locate), locate };
}

/** A path less the index of each list that was written as its one item. */
function asWritten([key, ...rest]: Path, value: unknown): Path {
  if (key === undefined) return [];
  if (typeof key === "number" && !Array.isArray(value)) return asWritten(rest, value);
  return [key, ...asWritten(rest, (value as Record<PropertyKey, unknown> | null | undefined)?.[key])];
}

/** A fact such as 0042 is kept as it was typed. */
function isText(path: Path): boolean {
  return path.some((key) => TEXT_KEYS.includes(key)) && !path.some((key) => VALUE_KEYS.includes(key));
}
