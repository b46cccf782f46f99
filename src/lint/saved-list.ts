import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { readText } from "../config/read-text.js";
import { ConfigError } from "../core/errors.js";
import { DEFAULT_BOUNDS } from "../core/settings.js";
import type { LintTool } from "./subject.js";

export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

const SHAPE = `Save a tools/list result: {"tools": [...]}. "toolcard tools --json" prints one.`;

/** A `tools/list` result, the JSON-RPC answer around one, or a bare array of tools. Throws `ConfigError`. */
export function readSavedList(file: string): (LintTool & { readonly place: Place })[] {
  const text = readText(file);
  const placeOf = placesIn(file, text);
  const fault = (offset: number, message: string): ConfigError => {
    const { line, column } = placeOf(offset);
    return new ConfigError(`${file}:${line}:${column}: ${message}`);
  };
  const tooDeep = `this is nested deeper than the limit of ${DEFAULT_BOUNDS.nesting} levels.`;
  if (text.trim() === "") throw fault(0, `the file is empty. ${SHAPE}`);

  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true });
  } catch (error) {
    throw error instanceof RangeError ? fault(0, tooDeep) : error;
  }
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/(?<=.)[A-Z]/g, " $&");
    throw fault(errors[0].offset, `this is not valid JSON (${cause.toLowerCase()}). Mend it there.`);
  }

  const list = root?.type === "array" ? root : member(member(root, "result") ?? root, "tools");
  if (list?.type !== "array") throw fault((list ?? root)?.offset ?? 0, `there is no list of tools here. ${SHAPE}`);
  return (list.children ?? []).map((node, at) => {
    const name = member(node, "name");
    if (node.type !== "object") throw fault(node.offset, `tool ${at + 1} is not an object. ${SHAPE}`);
    if (name?.type !== "string") throw fault((name ?? node).offset, `tool ${at + 1} needs a "name" that is text.`);
    if (isDeeperThan(node, DEFAULT_BOUNDS.nesting)) throw fault(node.offset, tooDeep);
    return { id: name.value, definition: structuredClone(getNodeValue(node)), place: placeOf(name.offset) };
  });
}

function member(node: Node | undefined, key: string): Node | undefined {
  if (node?.type !== "object") return undefined;
  return node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
}

function isDeeperThan(node: Node, levels: number): boolean {
  const left = node.type === "property" ? levels : levels - 1;
  return levels < 0 || (node.children ?? []).some((child) => isDeeperThan(child, left));
}

/** Offsets are asked for in rising order, so each search starts at the line of the last. */
function placesIn(file: string, text: string): (offset: number) => Place {
  const starts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((found) => found.index + found[0].length)];
  let line = 0;
  return (offset) => {
    while ((starts[line + 1] ?? Infinity) <= offset) line++;
    return { file, line: line + 1, column: offset - (starts[line] as number) + 1 };
  };
}
