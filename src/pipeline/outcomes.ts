import { RPC } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import { type Code, OUTCOME_KEY, type Outcome, type Status } from "../core/outcome.js";
import { Payload } from "../core/payload.js";
import type { Reply } from "../core/request.js";
import type { Call } from "./context.js";
import type { Stop } from "./stops.js";

export function replyOf({ result, error }: Outcome): Reply {
  return result ? { result } : { error: error ?? { code: RPC.internalError, message: "The call gave no result." } };
}

/** A stop as the caller gets it. `id` is the call to name, which for a repeat is the first one. */
export function outcomeOfStop(call: Call, stop: Stop, id = call.id): Outcome {
  const { status, code } = stop;
  const label = { status, code, call: id, approval: stop.about.approval };
  const text = call.parts.mask(stop.message);
  const isWrongRequest = code === "unknown_tool" || code === "invalid_state";
  if (call.kind === "tool" && !isWrongRequest) {
    return { ...label, result: labelled({ content: [{ type: "text", text }], isError: true }, label) };
  }
  // Resources and prompts have no result that can carry an error.
  const rpcCode = isWrongRequest || code === "denied" ? RPC.invalidParams : RPC.internalError;
  const unknownUri = call.kind === "resource" && code === "unknown_tool";
  const data = unknownUri ? { uri: call.tool.name } : isWrongRequest ? undefined : { [OUTCOME_KEY]: label };
  return { ...label, error: { code: rpcCode, message: text, data } };
}

export function labelled(result: JsonObject, label: { status: Status; code?: Code; call: string }): Payload {
  return Payload.of({ ...result, _meta: { ...(isObject(result._meta) ? result._meta : {}), [OUTCOME_KEY]: label } });
}
