import { readFileSync, statSync } from "node:fs";
import { ConfigError, messageOf } from "../core/errors.js";

const MOST_BYTES = 64 * 2 ** 20;

/** A file's text, without its byte-order mark. Throws `ConfigError`. */
export function readText(file: string): string {
  let bytes: Buffer;
  try {
    if (statSync(file).size > MOST_BYTES) throw new Error("it is larger than the limit of 64 MiB");
    bytes = readFileSync(file);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw new ConfigError(missing ? `${file} does not exist.` : `${file} cannot be read: ${messageOf(error)}.`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new ConfigError(`${file} is not UTF-8. Save it as UTF-8.`);
  }
}
