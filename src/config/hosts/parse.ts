import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { ConfigError } from "../../core/errors.js";
import { readText } from "../read-text.js";

/** TOML, or JSON with comments. A fault is named by its place alone, since the text there may be a secret. */
export function parseHostFile(file: string): unknown {
  const text = readText(file);
  return /\.toml$/i.test(file) ? fromToml(file, text) : fromJson(file, text);
}

function fromToml(file: string, text: string): unknown {
  try {
    return parseToml(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new ConfigError(`${file}:${error.line}:${error.column}: ${error.message.split("\n")[0]}. Mend it there.`);
  }
}

function fromJson(file: string, text: string): unknown {
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    value = tree ? nodeValue(tree, text) : {};
  } catch (error) {
    if (error instanceof RangeError) throw new ConfigError(`${file} is nested too deeply to be a host's config.`);
    throw error;
  }
  const [first] = errors;
  if (!first) return value;
  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  const cause = printParseErrorCode(first.error)
    .replace(/(?<=.)[A-Z]/g, " $&")
    .toLowerCase();
  const place = `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  throw new ConfigError(`${place}: this is not valid JSON (${cause}). Mend it there.`);
}

/** A number stays the text that was typed, so that `1.10` or a long id reaches its server unchanged. */
function nodeValue(node: Node, text: string): unknown {
  const { type, children = [] } = node;
  if (type === "number") return text.slice(node.offset, node.offset + node.length);
  if (type === "array") return children.map((child) => nodeValue(child, text));
  if (type !== "object") return node.value;
  return Object.fromEntries(
    children.flatMap(({ children: [key, member] = [] }) =>
      key && member ? [[key.value, nodeValue(member, text)]] : [],
    ),
  );
}
