import { statSync } from "node:fs";
import { ConfigError } from "../core/errors.js";
import { type Document, documentOf, type Path, type Written } from "./document.js";
import { parseJsonWithComments } from "./json-syntax.js";
import { readText } from "./read-text.js";
import { parseYaml } from "./yaml-syntax.js";

const MAX_BYTES = 4 * 2 ** 20;

/** Reads YAML, or JSON with comments. Throws `ConfigError`. Messages call the file as `file` does. */
export function readDocument(file: string, isText: (path: Path) => boolean = () => false): Document {
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) {
    throw new ConfigError(`${file} is larger than the limit of 4 MiB. Check that it is the file that you meant.`);
  }
  const text = readText(file).replace(/\r\n?/g, "\n");
  const isJson = /\.jsonc?$/i.test(file) || /^\s*(\{\s*)?\/[/*]/.test(text);
  return documentOf(file, text, isJson ? parseJsonWithComments : parseEither, isText);
}

/** JSON is YAML too, until it has a comment, which YAML may then read as part of a key. */
function parseEither(text: string): Written {
  try {
    if (/^\s*\{/.test(text)) return parseJsonWithComments(text);
  } catch (error) {
    if (/^\s*\{\s*"/.test(text)) throw error;
  }
  return parseYaml(text);
}
