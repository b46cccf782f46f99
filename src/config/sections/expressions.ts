import * as z from "zod";
import type { Expression } from "../../core/card.js";
import { ExactNumber, type Json, parseJson, stringifyJson } from "../../core/json.js";
import { refuse } from "../fields.js";
import { isPlainObject } from "../variables.js";

/** A list or a map is one of CEL, whose strings are expressions in turn. Any other literal stands for itself. */
function sourceOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(", ")}]`;
  if (!isPlainObject(value)) return String(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}: ${sourceOf(member)}`);
  return `{${members.join(", ")}}`;
}

/** CEL for any value. In the library, a function too. */
export const expression = z.unknown().transform((value, context): Expression => {
  if (typeof value === "function") return value as Expression;
  const isEmpty = value === undefined || value === null || (typeof value === "string" && value.trim() === "");
  return isEmpty ? refuse(context, [], "is empty. Give it an expression, such as args.id.") : sourceOf(value);
});

const asText = (value: Expression, context: Parameters<typeof refuse>[0]): string =>
  typeof value === "string" ? value : refuse(context, [], "must be CEL text here, not a function.");

export const celText = expression.transform(asText);

/** CEL that gives true or false. */
export const condition = z
  .unknown()
  .refine(
    (value) =>
      !(Array.isArray(value) || isPlainObject(value) || value instanceof ExactNumber || typeof value === "number"),
    `must be one condition, such as "'support' in user.roles". Join several with && or ||.`,
  )
  .meta({ type: ["string", "boolean"] })
  .pipe(expression);

export const celCondition = condition.transform(asText);

/** Any JSON value, copied so that a program cannot change it later. */
export const json = z.unknown().transform((value): Json => parseJson(stringifyJson(value ?? null)));
export const jsonMap = z.record(z.string(), json);
