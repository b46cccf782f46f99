import { digestOf } from "../../core/digest.js";
import type { ServerSettings } from "../../core/settings.js";
import type { McpSurroundings } from "../../sources/mcp/mcp-source.js";
import type { Store } from "../../store/store.js";

const KIND = "server-era";
/** So that a server which has since learned the modern protocol is probed again one day. */
const KEPT_MS = 30 * 86_400_000;

/** Keeps a server's era in the store. It only spares a probe, so a store that fails here costs nothing else. */
export function eraMemory(
  { name, transport }: ServerSettings,
  store: Store,
  now: () => number,
): Pick<McpSurroundings, "recallEra" | "rememberEra"> {
  const key = digestOf({ name, ...transport, env: undefined, headers: undefined });
  let known: unknown;
  return {
    async recallEra() {
      const era = (await store.documents.get(KIND, key).catch(() => undefined))?.value;
      known = era;
      return era === "modern" || era === "legacy" ? era : undefined;
    },
    rememberEra(era) {
      if (era === known) return;
      known = era;
      store.documents.put({ kind: KIND, key, value: era, expires: now() + KEPT_MS }).catch(() => {});
    },
  };
}
