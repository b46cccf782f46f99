import { hash } from "node:crypto";
import type { Limit } from "../../core/card.js";
import type { Charge } from "../../core/decision.js";

/** The charges that count together: one limit's, for one value of its `by`. */
export interface Pool {
  readonly id: string;
  readonly limit: Limit;
  readonly bucket: string;
  /** Whether this process has written the limit's present terms, which `usage` shows. */
  described: boolean;
}

const MOST_REMEMBERED = 10_000;
const LONGEST_REMEMBERED = 256;
const remembered = new WeakMap<Limit, Map<string, Pool>>();

export function poolOf({ limit, bucket }: Charge): Pool {
  let pools = remembered.get(limit);
  if (!pools || pools.size > MOST_REMEMBERED) {
    pools = new Map();
    remembered.set(limit, pools);
  }
  let pool = pools.get(bucket);
  if (!pool) {
    const id = hash("sha256", JSON.stringify([limit.pool, limit.perMs, bucket]), "base64url").slice(0, 20);
    pool = { id, limit, bucket, described: false };
    if (bucket.length <= LONGEST_REMEMBERED) pools.set(bucket, pool);
  }
  return pool;
}

export function poolLock(id: string): string {
  return `pool ${id}`;
}
