import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Lock, readLock } from "../catalog/lock-file.js";
import { ConfigError } from "../core/errors.js";
import type { Store } from "../store/store.js";

const KIND = "lock-file";

/**
 * The lock file, or undefined where there has never been one. Deleting it must not be a way to accept everything, so
 * the store remembers each one that it has seen. With `accepting`, a missing one counts as empty instead of throwing.
 */
export async function loadLock(file: string | undefined, store: Store, accepting = false): Promise<Lock | undefined> {
  if (file === undefined) return undefined;
  const key = lockKey(file);
  // Asked first: another process marks the file as seen only after it has written it.
  const seen = await store.documents.get(KIND, key);
  const lock = readLock(file);
  if (lock && !seen) await store.documents.put({ kind: KIND, key, value: true });
  if (lock || !seen) return lock;
  if (accepting) return new Map();
  throw missingLock(file);
}

export function missingLock(file: string): ConfigError {
  return new ConfigError(
    `${file} is missing, though this store has seen it. Restore it, or look the definitions over with "toolcard review" and write a new one with "toolcard review --accept".`,
  );
}

/** The same by whichever link the folder is reached. */
export function lockKey(file: string): string {
  return join(realpathSync(dirname(file)), basename(file));
}
