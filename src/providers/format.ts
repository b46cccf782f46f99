import { messageOf } from "../core/errors.js";
import { type JsonObject, parseJson } from "../core/json.js";
import type { Reading } from "./reading.js";

export interface Limits {
  readonly label: string;
  readonly maxTools: number;
  readonly maxNameLength: number;
  readonly startsWithLetter?: boolean;
  /** What the name of a top-level parameter must match, or the whole request fails. */
  readonly parameterName?: RegExp;
  readonly hasStrictMode?: boolean;
}

/** A tool within one provider's limits. */
export interface Declaration {
  readonly name: string;
  readonly description?: string;
  readonly schema: JsonObject;
  readonly strict: boolean;
}

export interface ModelCall {
  readonly id: string;
  readonly name: string;
  readonly args: unknown;
  /** The arguments as JSON text, where the provider sent them so. */
  readonly written?: string;
  /** Why the call cannot be run as the model wrote it. */
  readonly fault?: string;
}

export interface Answered {
  readonly call: ModelCall;
  readonly reading: Reading;
}

/** One provider's way of writing tools, calls and results. */
export interface Format<Tools = unknown, Response = never, Result = unknown> {
  readonly limits: Limits;
  declare(tools: readonly Declaration[]): Tools;
  read(response: Response): Turn;
  results(answered: readonly Answered[]): Result[];
}

/** What a model said in one response. */
export interface Turn {
  readonly text: string;
  readonly calls: readonly ModelCall[];
  /** The response as history, with its reasoning and signatures untouched: providers demand those back. */
  readonly messages: readonly unknown[];
  /** The message that asks again, where the provider has dropped a call that the model wrote wrongly. */
  readonly correction?: object;
}

export const CUT_OFF = "The response reached its token limit, so this call may be incomplete. Send it again, shorter.";

/** A call whose arguments came as JSON text. Some compatible servers send an object, or nothing for no arguments. */
export function callFromText(id: string, name: string, written: unknown): ModelCall {
  if (typeof written !== "string") return { id, name, args: written ?? {} };
  try {
    return { id, name, written, args: written.trim() === "" ? {} : parseJson(written) };
  } catch (error) {
    const fault = `The arguments are not valid JSON (${messageOf(error)}). Send the call again with one JSON object.`;
    return { id, name, args: written, fault };
  }
}

/** Where the token limit ended a response, its last call can parse and still lack arguments. */
export function withLastCutOff(calls: ModelCall[], isCutOff: boolean): ModelCall[] {
  return calls.map((call, at) => (isCutOff && at === calls.length - 1 ? { ...call, fault: CUT_OFF } : call));
}

export function wrongResponse(expected: string): TypeError {
  return new TypeError(`This is not a response of that provider. Pass ${expected}.`);
}
