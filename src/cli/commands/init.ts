import { importHosts } from "../init/import-hosts.js";
import type { CommonOptions } from "../open.js";
import { parseWait } from "../wait.js";

interface InitOptions extends CommonOptions {
  readonly from?: readonly string[];
  readonly wait?: string;
}

export function run(options: InitOptions): Promise<number> {
  return importHosts(options, options.from, parseWait(options.wait ?? "20s"));
}
