import { toolFromCards } from "../../catalog/tools.js";
import { coversTool } from "../../core/pattern.js";
import type { Settings } from "../../core/settings.js";
import { isCall, type RecordBook } from "../../store/record.js";
import { namedTools } from "../named-tools.js";

/** What `--tool` stands for. The record holds ids, so a name that the model sees becomes its tool's id. */
export async function toolPattern(typed: string, settings: Settings, record: RecordBook): Promise<string> {
  if (/[/*]/.test(typed) || settings.servers.some(({ name }) => name === typed)) return typed;
  const tools = namedTools(settings);
  const known = tools.find(({ id }) => id === typed) ?? tools.find(({ name }) => name === typed);
  if (known) return known.id;
  // Without a lock file, only the record knows a server's tools.
  const others = new Set<string>();
  for await (const call of record.read({ newestFirst: true })) {
    if (!isCall(call) || call.definition === undefined || others.has(call.tool)) continue;
    if (coversTool(typed, call.tool)) return typed;
    if (toolFromCards(call.tool, settings).name === typed) return call.tool;
    others.add(call.tool);
  }
  return typed;
}
