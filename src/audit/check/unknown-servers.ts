import { serverOf } from "../../catalog/merge-cards.js";
import { matchesPattern } from "../../core/pattern.js";
import type { Survey } from "./finding.js";

/** Whether an id or a pattern may stand for a tool of a server whose tools are not known. */
export function mayBeOfUnknownServer(key: string, { settings, known }: Survey): boolean {
  const start = key.includes("*") ? `${key.slice(0, key.indexOf("*"))}*` : key;
  const unknown = settings.servers.filter(({ name }) => !known.has(name));
  return unknown.some((server) => serverOf(key, settings) === server || matchesPattern(start, `${server.name}/`));
}
