import { loadSettings, settingsFromObject } from "../config/load.js";
import type { Log } from "../core/log.js";
import { visibleText } from "../core/visible-text.js";
import { openGateway } from "../gateway/open.js";
import type { DefinedContent } from "./define-content.js";
import type { DefinedTool } from "./define-tool.js";
import { Handlers } from "./handlers.js";
import { checkDefined, type Defined, Toolcard } from "./toolcard.js";

export interface ToolcardOptions {
  readonly tools?: readonly DefinedTool[];
  readonly resources?: readonly DefinedContent<"resource">[];
  readonly prompts?: readonly DefinedContent<"prompt">[];
  /** A config file's path, which is reloaded when saved, or the same keys as an object. */
  readonly config?: string | object;
  /** Where warnings and handlers' exceptions go. Stderr by default. */
  readonly log?: Log;
}

const toStderr = (message: string): void => console.error(`toolcard: ${visibleText(message)}`);
const STDERR_LOG: Log = { info() {}, warn: toStderr, error: toStderr };

export async function createToolcard(options: ToolcardOptions = {}): Promise<Toolcard> {
  const { tools = [], resources = [], prompts = [], config = {}, log = STDERR_LOG } = options;
  for (const defined of [...tools, ...resources, ...prompts]) checkDefined(defined);
  const isFile = typeof config === "string";
  const settings = isFile ? loadSettings(config) : settingsFromObject(config, process.cwd());
  const handlers: Handlers = new Handlers(() => gateway.log);
  const local = new Map(tools.map((tool) => [tool, handlers.tool(tool)]));
  const gateway = await openGateway({ settings, log, watch: isFile, tools: [...local.values()] });
  const removers = [...local].map(([tool, added]): [Defined, () => void] => [tool, () => gateway.removeTool(added)]);
  const toolcard = new Toolcard(gateway, handlers, new Map(removers));
  try {
    for (const content of [...resources, ...prompts]) toolcard.add(content);
  } catch (error) {
    await toolcard.close();
    throw error;
  }
  return toolcard;
}
