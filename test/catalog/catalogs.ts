import { tmpdir } from "node:os";
import { Catalog } from "../../src/catalog/catalog.js";
import { settingsFromObject } from "../../src/config/load.js";

export const tool = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });
export const user = (id, ...roles) => ({ id, roles, claims: {} });
export const offer = (more) => ({
  tools: [],
  prompts: [],
  resources: [],
  resourceTemplates: [],
  capabilities: {},
  ...more,
});

export function settingsOf(cards = {}, servers = { s: {} }) {
  const entries = Object.entries(servers).map(([name, more]) => [name, { command: "unused", ...more }]);
  return settingsFromObject({ servers: Object.fromEntries(entries), tools: cards }, tmpdir());
}

export function catalogOf(settings, toolsByServer, { lock = undefined, local = [], now = Date.now } = {}) {
  const offers = new Map(Object.entries(toolsByServer).map(([name, tools]) => [name, offer({ tools })]));
  return new Catalog({ settings, offers, lock }, local, now);
}
