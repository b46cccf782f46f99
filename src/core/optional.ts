import { createRequire } from "node:module";
import { ConfigError } from "./errors.js";

/** Loads a heavy package that is not installed with Toolcard. Its absence is a `ConfigError` with the command to run. */
export function requireOptional<T>(name: string, feature: string, install = name): T {
  const require = createRequire(import.meta.url);
  try {
    require.resolve(name);
  } catch {
    throw new ConfigError(
      `${feature} needs a package that is not installed. Beside Toolcard, run: npm install ${install}`,
    );
  }
  return require(name);
}
