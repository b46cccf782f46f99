import { ActRefused } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import type { Committer } from "../committer.js";
import type { Documents } from "../store.js";
import { trimRecord } from "./trim.js";

const TURN = { kind: "upkeep", key: "trim", value: null };
const EVERY_MS = 86_400_000;
/** If the process that took the turn dies, another has a go after this long. */
const RETRY_MS = 3_600_000;

/** Trims the record by itself. A trim reads the whole record, so all processes together do one a day. */
export class Retention {
  private forMs: number | undefined;

  constructor(
    private readonly committer: Committer,
    private readonly documents: Documents,
    private readonly log: Log,
  ) {}

  set(forMs: number | undefined): void {
    this.forMs = forMs;
  }

  async trimIfDue(): Promise<void> {
    const { committer, documents, forMs, log } = this;
    if (forMs === undefined || (await documents.get(TURN.kind, TURN.key))) return;
    const now = committer.now();
    if (!(await documents.put({ ...TURN, expires: now + Math.min(forMs, RETRY_MS) }, 0))) return;
    try {
      const removed = await trimRecord(committer, now - forMs);
      if (removed > 0) log.info(`Retention removed ${removed} entries from the record.`, { removed });
    } catch (error) {
      if (!(error instanceof ActRefused)) throw error;
      log.error(error.message);
    }
    await documents.put({ ...TURN, expires: now + Math.min(forMs, EVERY_MS) });
  }
}
