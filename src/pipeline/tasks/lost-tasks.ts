// A process announces the ends of its own tasks. A note on each lets another do so should that process die.
import type { Owner } from "../../core/user.js";
import type { Store } from "../../store/store.js";
import type { Parts } from "../parts.js";
import { lostEnd } from "./current.js";
import { findTask, isOver, ownerOf, type StoredTask } from "./stored-task.js";

const KIND = "task-unannounced";

export function noteUnannounced(store: Store, task: StoredTask): Promise<boolean> {
  return store.documents.put({ kind: KIND, key: task.id, expires: task.expires, value: ownerOf(task) });
}

/** True for one caller only. */
export function takeNote(store: Store, id: string): Promise<boolean> {
  return store.documents.delete(KIND, id);
}

/** A task that only waits for a yes is not lost: another process can take it over. */
export async function announceLostTasks({ store, events }: Parts): Promise<void> {
  for (const { key: id, value } of await store.documents.list(KIND)) {
    const user = value as Owner;
    const found = await findTask(store, id, user);
    if (!found || found.task.waiting || (await store.isAlive(found.task.writer))) continue;
    // Its process may have stored the end between our two reads.
    const { task } = (await findTask(store, id, user)) ?? found;
    if (isOver(task)) await takeNote(store, id);
    else {
      const { status, code } = await lostEnd(store, task);
      const outcome = { status, code, call: task.call };
      if (await takeNote(store, id)) events.taskEnded({ id, user, tool: task.tool, outcome });
    }
  }
}
