import { cardToolDefinitions } from "../catalog/card-tools.js";
import type { Lock } from "../catalog/lock-file.js";
import { buildTools, toolsFromLock } from "../catalog/tools.js";
import type { Settings } from "../core/settings.js";
import type { Tool } from "../core/tool.js";

/** By id, the tools whose definitions are at hand with no server asked: the lock file's, and the cards that are tools. */
export function knownTools(settings: Settings, lock: Lock | undefined): Map<string, Tool> {
  const ofCards = buildTools({ settings, lock }, cardToolDefinitions(settings)).filter(({ server }) => server === "");
  return new Map([...toolsFromLock(settings, lock), ...ofCards.map((tool) => [tool.id, tool] as const)]);
}
