import { messageOf } from "../../../core/errors.js";
import { isObject, type JsonObject } from "../../../core/json.js";
import type { Definition, Offer } from "../../../core/tool.js";
import { problemWithHeaderParams } from "../../../wire/header-params.js";
import type { Channel } from "../connection/channel.js";
import type { Greeting } from "../connection/handshake.js";
import type { Server } from "../server.js";
import { LISTS, type ListName, readList } from "./read-list.js";

const NO_LISTS = { tools: [], prompts: [], resources: [], resourceTemplates: [] };

/** `last` with the named lists read anew. Throws if the tools cannot be read; any other list then stays as it was. */
export async function readOffer(
  names: readonly ListName[],
  last: Offer | undefined,
  { channel, greeting, server }: { channel: Channel; greeting: Greeting; server: Server },
): Promise<Offer> {
  const { capabilities, instructions } = greeting;
  // Small hand-written servers often declare nothing, and have tools.
  const declaresNothing = !capabilities.tools && !capabilities.prompts && !capabilities.resources;

  async function read(name: ListName): Promise<readonly JsonObject[]> {
    const declared = Boolean(capabilities[LISTS[name].capability]);
    if (!declared && !(name === "tools" && declaresNothing)) return [];
    try {
      const entries = await readList(name, channel, server);
      return name === "tools" ? entries.filter(isCallable) : entries;
    } catch (error) {
      if (channel.problem || (name === "tools" && declared)) throw error;
      if (declared) server.warnOnce(`did not give one of its lists. ${messageOf(error)}`);
      return last?.[name] ?? [];
    }
  }

  function isCallable(tool: JsonObject): boolean {
    const mirrors = greeting.era === "modern" && server.settings.transport.kind === "http";
    const problem = mirrors && isObject(tool.inputSchema) ? problemWithHeaderParams(tool.inputSchema) : undefined;
    if (problem)
      server.warnOnce(`has a tool that is left out, ${JSON.stringify((tool as Definition).name)}: ${problem}`);
    return !problem;
  }

  const lists = await Promise.all(names.map(async (name) => [name, await read(name)]));
  return { ...NO_LISTS, ...last, ...Object.fromEntries(lists), capabilities, instructions };
}
