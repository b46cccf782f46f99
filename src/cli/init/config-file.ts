import { writeFileSync } from "node:fs";
import { ConfigError, messageOf } from "../../core/errors.js";

/** Writes a config that must not exist yet. */
export function createConfig(file: string, text: string): void {
  try {
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    throw new ConfigError(`${file} cannot be written: ${messageOf(error)}`);
  }
}
