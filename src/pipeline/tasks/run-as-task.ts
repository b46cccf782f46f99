import { messageOf } from "../../core/errors.js";
import type { Outcome } from "../../core/outcome.js";
import type { Permit } from "../../core/permit.js";
import type { Store } from "../../store/store.js";
import type { Call, CheckedCall } from "../context.js";
import { settleStop } from "../settle.js";
import { faulted } from "../stops.js";
import type { StoredTask } from "./stored-task.js";
import { TaskCaller } from "./task-caller.js";
import { handleOf, hasTasks } from "./views.js";

const running = new WeakMap<Store, Set<Promise<unknown>>>();

/** Resolves when this process's tasks have stored their ends. */
export function tasksEnded(store: Store): Promise<unknown> {
  return Promise.all(running.get(store) ?? []);
}

/** A command ends with its call, so it waits. So does a call past the bound, which its connection then counts. */
export function mayBecomeTask({ tool, request, parts }: Call): boolean {
  if (!tool.card.background && !hasTasks(request.caller)) return false;
  return request.route !== "cli" && (running.get(parts.store)?.size ?? 0) < parts.settings.bounds.callsInFlight;
}

/** Takes the usual road. If the call is detached on the way, the caller gets a handle and the road goes on without it. */
export function runAsTask(call: Call, road: (call: Call) => Promise<Outcome>, adopted?: StoredTask): Promise<Outcome> {
  const { store, log } = call.parts;
  const tasks = running.get(store) ?? new Set();
  running.set(store, tasks);
  return new Promise((resolve) => {
    const caller: TaskCaller = new TaskCaller(call, (task) => resolve(handleOf(task, caller.isNative)), adopted);
    const ended = road({ ...call, request: { ...call.request, caller } })
      .then((outcome) => {
        resolve(outcome);
        return caller.finish(outcome);
      })
      .catch((error) => log.warn(`The end of the task of call ${call.id} could not be stored: ${messageOf(error)}`))
      .finally(() => tasks.delete(ended));
    tasks.add(ended);
  });
}

/** Gives an outcome only if the task could not be stored, and then the call is not run. */
export async function detachAdmitted(call: CheckedCall, permit: Permit): Promise<Outcome | undefined> {
  try {
    await call.request.caller.task?.detach();
    return undefined;
  } catch (error) {
    return settleStop(call, permit, faulted(call, error), "all");
  }
}
