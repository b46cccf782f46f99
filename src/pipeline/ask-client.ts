import { Cancellation } from "../core/cancellation.js";
import { isObject, type JsonObject } from "../core/json.js";
import type { Caller, InputRequest } from "../core/request.js";

/** The client's answers, or why there are none. One at a time, since a person answers them. */
export async function askClient(caller: Caller, requests: JsonObject, leftMs: number): Promise<JsonObject | string> {
  const withdrawn = new Cancellation();
  const stopListening = caller.cancellation.onCancel(() => withdrawn.cancel("the caller cancelled"));
  const timer = setTimeout(() => withdrawn.cancel("its deadline passed"), Math.min(Math.max(leftMs, 0), 2 ** 31 - 1));
  try {
    const answers: [string, JsonObject][] = [];
    for (const [key, request] of Object.entries(requests)) {
      if (!caller.ask || !isObject(request)) return "this client cannot be asked";
      const { result, error } = await caller.ask(request as InputRequest, withdrawn);
      if (error || withdrawn.cancelled) return withdrawn.reason ?? `the client said: ${error?.message}`;
      answers.push([key, result.value]);
    }
    return Object.fromEntries(answers);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}
