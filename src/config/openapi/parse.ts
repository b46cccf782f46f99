import { ConfigError } from "../../core/errors.js";
import { JSON_FILE_LIMITS } from "../json-syntax.js";
import { readText } from "../read-text.js";
import { weighJson } from "../weigh-json.js";
import { placingFaults, plainOf } from "../written.js";
import { parseYaml } from "../yaml-syntax.js";

const AS_JSON = { ...JSON_FILE_LIMITS, values: 4_000_000 };
/** YAML takes about ten times the time and memory of JSON. */
const AS_YAML = {
  levels: AS_JSON.levels,
  values: 750_000,
  mib: 16,
  isLenient: true,
  fix: "Convert it to JSON, which may hold more.",
};

/** The value of a description in JSON or YAML. Throws `ConfigError`. */
export function parseDescription(file: string): unknown {
  const text = readText(file);
  const startsAsJson = /^\s*\{/.test(text);
  if (startsAsJson) weighJson(file, text, AS_JSON);
  const isLarge = Buffer.byteLength(text) > AS_YAML.mib * 2 ** 20;
  try {
    if (startsAsJson) return JSON.parse(text);
  } catch {
    // YAML may start with a brace too.
  }
  if (isLarge) {
    const fix = startsAsJson ? "It is not valid JSON either." : AS_YAML.fix;
    throw new ConfigError(`${file} is larger than the limit of ${AS_YAML.mib} MiB for YAML. ${fix}`);
  }
  return plainOf(placingFaults(file, text, () => parseYaml(text, AS_YAML)));
}
