import { messageOf } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import type { Committer } from "../committer.js";
import type { RecordBook } from "../record.js";
import type { Reaper } from "../writers/reaper.js";
import { readRecord } from "./read.js";
import type { Retention } from "./retention.js";
import { readStory } from "./story.js";
import { trimRecord } from "./trim.js";
import { verifyRecord } from "./verify.js";

export function openRecordBook(committer: Committer, reaper: Reaper, retention: Retention, log: Log): RecordBook {
  const { database } = committer;
  // The record stays readable when the store cannot be written.
  const reap = (): Promise<void> =>
    reaper.reap().catch((error) => log.warn(`A dead process's calls may still show as running. ${messageOf(error)}`));
  return {
    async *read(filter = {}) {
      await reap();
      yield* readRecord(database, filter);
    },
    async find(call) {
      await reap();
      return (await database.read(() => readStory(call)))?.call;
    },
    note: (act) => committer.submit({ locks: () => [], run: (batch) => void batch.tip.note(act) }),
    verify: (earlierHead) => verifyRecord(database, earlierHead),
    trim: (before, actor) => trimRecord(committer, before, actor),
    retain: (forMs) => retention.set(forMs),
  };
}
