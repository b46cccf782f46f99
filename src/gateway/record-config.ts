import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/errors.js";
import type { Parts } from "../pipeline/parts.js";

const RETRY_MS = 1000;

/** Puts a loaded config on the record: its digest and its names, and no value. It tries until the store takes it. */
export async function recordConfig({ settings, store, log }: Parts, isClosed: () => boolean): Promise<void> {
  store.record.retain(settings.retentionMs);
  const details = {
    digest: settings.digest,
    file: settings.file,
    servers: settings.servers.map((server) => server.name),
    users: settings.users.length,
    cards: settings.cards.length,
  };
  for (let attempt = 0; !isClosed(); attempt++) {
    try {
      return await store.record.note({ kind: "config", details });
    } catch (error) {
      if (attempt === 0) log.warn(`The config is not on the record yet. ${messageOf(error)}`);
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
}
