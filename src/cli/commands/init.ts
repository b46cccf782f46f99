import { ConfigError } from "../../core/errors.js";
import type { OpenApiOptions } from "../init/draft-cards.js";
import { parseWait } from "../wait.js";

interface InitOptions extends OpenApiOptions {
  readonly from?: readonly string[];
  readonly wait?: string;
  readonly openapi?: string;
}

export async function run(options: InitOptions): Promise<number> {
  if (options.openapi !== undefined) {
    if (options.from)
      throw new ConfigError("Give --from first, and then --openapi in a second run, which adds to the config.");
    const { draftCards } = await import("../init/draft-cards.js");
    return draftCards(options, options.openapi);
  }
  if (options.operation || options.baseUrl !== undefined)
    throw new ConfigError("--operation and --base-url go with --openapi FILE.");
  const { importHosts } = await import("../init/import-hosts.js");
  return importHosts(options, options.from, parseWait(options.wait ?? "20s"));
}
