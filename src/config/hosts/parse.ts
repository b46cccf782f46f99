import { parse as parseToml, TomlError } from "smol-toml";
import { ConfigError } from "../../core/errors.js";
import { JSON_FILE_LIMITS, parseJsonWithComments } from "../json-syntax.js";
import { readText } from "../read-text.js";
import { placingFaults, plainOf } from "../written.js";

/** Its parser counts no values, so only the size bounds them. */
const MOST_TOML_MIB = 1;

/** TOML, or JSON with comments. A fault is named by its place alone, since the text there may be a secret. */
export function parseHostFile(file: string): unknown {
  return /\.toml$/i.test(file) ? fromToml(file, readText(file, MOST_TOML_MIB)) : fromJson(file, readText(file));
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
  const written = placingFaults(file, text, () => parseJsonWithComments(text, JSON_FILE_LIMITS));
  if ("source" in written && written.scalar === null && written.source === "") return {};
  // A number stays the text that was typed, so that `1.10` or a long id reaches its server unchanged.
  return plainOf(written, ({ scalar, source }) => (typeof scalar === "number" ? source : scalar));
}
