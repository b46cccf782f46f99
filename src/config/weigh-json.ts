import { ConfigError } from "../core/errors.js";
import { holdsMoreThan, nestsDeeperThan } from "../core/json-scan.js";
import { type Limits, tooDeep, tooMuch } from "./written.js";

/** Throws `ConfigError` for JSON text that is past a limit, before the native parser spends memory on it. */
export function weighJson(place: string, text: string, limits: Limits): void {
  const fault = nestsDeeperThan(text, limits.levels)
    ? tooDeep(0, limits)
    : holdsMoreThan(text, limits.values) && tooMuch(0, `${limits.values} keys and values`, limits);
  if (fault) throw new ConfigError(`${place}: ${fault.message}`);
}
