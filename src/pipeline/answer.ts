import type { RpcError } from "../core/errors.js";
import { type JsonObject, parseJson, stringifyJson } from "../core/json.js";
import { Payload } from "../core/payload.js";
import type { Reply } from "../core/request.js";
import { shapeResult } from "../policy/shape.js";
import type { Call } from "./context.js";
import { type Stop, withheld } from "./stops.js";

/** The tool's own answer with secrets masked. One that holds none keeps its bytes. */
export function maskAnswer({ parts }: Call, answer: Reply): Reply {
  if (answer.error) return { error: parts.mask(answer.error as JsonObject) as RpcError };
  const masked = parts.mask(answer.result.value);
  return masked === answer.result.value ? answer : { result: Payload.of(masked) };
}

/** Applies `pick` and `omit`. A card's own lookups and steps get the answer whole. */
export function shapeAnswer(call: Call, answer: Reply): Reply | Stop {
  const { returns } = call.tool.card;
  if (call.parent || (returns.pick === undefined && returns.omit.length === 0)) return answer;
  if (answer.error) return { error: { code: answer.error.code, message: answer.error.message } };
  const shaped = shapeResult(answer.result, returns);
  return "withheld" in shaped ? withheld("invalid_result", shaped.withheld) : shaped;
}

const COMPLETED = { status: "completed" } as const;
const FAILED = { status: "failed", code: "tool_error" } as const;

/** What the tool's answer says of the call. */
export function endOf(answer: Reply): typeof COMPLETED | typeof FAILED {
  return answer.error !== undefined || answer.result.value.isError === true ? FAILED : COMPLETED;
}

/** The form in which the store keeps an answer for repeats. */
export function answerToText(answer: Reply): string {
  return answer.error ? stringifyJson({ error: answer.error }) : `{"result":${answer.result.text}}`;
}

/** The same for an outcome that the gateway worded, such as which of a card's steps took effect. */
export function stopToText({ parts }: Call, { message }: Stop): string {
  return stringifyJson({ told: parts.mask(message) });
}

/** Gives a string for what `stopToText` kept. */
export function answerFromText(text: string): Reply | string {
  const { result, error, told } = parseJson(text) as { result?: JsonObject; error?: RpcError; told?: string };
  if (told !== undefined) return told;
  return error ? { error } : { result: Payload.of(result ?? {}) };
}
