import { isObject, type JsonObject } from "../../core/json.js";
import { OUTCOME_KEY, type Outcome } from "../../core/outcome.js";
import { Payload } from "../../core/payload.js";
import type { Caller } from "../../core/request.js";
import type { StoredTask } from "./stored-task.js";

export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";
const POLL_MS = 500;

/** The extension is the modern era's; a caller that can be asked in mid-call is a legacy one. */
export function hasTasks({ capabilities: { extensions }, ask }: Caller): boolean {
  return isObject(extensions) && extensions[TASKS_EXTENSION] !== undefined && !ask;
}

/** A task as the tasks extension shows it. */
export function wireView(task: StoredTask): JsonObject {
  return {
    taskId: task.id,
    status: task.status,
    statusMessage: task.message,
    createdAt: new Date(task.created).toISOString(),
    lastUpdatedAt: new Date(task.updated).toISOString(),
    ttlMs: Math.round(task.expires - task.created),
    pollIntervalMs: POLL_MS,
    inputRequests: task.status === "input_required" ? task.inputRequests : undefined,
    result: task.status === "completed" ? task.result : undefined,
    error: task.status === "failed" ? task.error : undefined,
  };
}

/** A task as a tool result, for clients without the extension. Once it has ended, that is the call's own result. */
export function plainView({ id, call, status, message, result, error }: StoredTask): JsonObject {
  if (result) return result;
  if (error) return { content: [{ type: "text", text: `Task ${id} failed: ${error.message}` }], isError: true };
  const next = `It is not finished. Call manage_task with task_id "${id}" for its result, or to cancel it. Do not start it again.`;
  return {
    content: [{ type: "text", text: `Task ${id} is ${status}${message ? ` (${message})` : ""}. ${next}` }],
    structuredContent: { task_id: id, status, message, next },
    _meta: { [OUTCOME_KEY]: { status: "pending", call, task: id } },
  };
}

export function handleOf(task: StoredTask, isNative: boolean): Outcome {
  const result = Payload.of(isNative ? { resultType: "task", ...wireView(task) } : plainView(task));
  return { status: "pending", call: task.call, task: task.id, approval: task.waiting?.approval, result };
}
