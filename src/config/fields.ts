import * as z from "zod";
import { absolutePath } from "../core/absolute-path.js";
import { parseDuration } from "../core/duration.js";

// The kinds of value that many keys share. A message completes a sentence that starts with the key's name.

/** Text. What YAML read as a number or a boolean, such as a port or `true` in `env`, counts as it was typed. */
export const text = z
  .preprocess((value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value), z.string())
  .meta({ type: ["string", "number", "boolean"] });

export const filledText = text.pipe(z.string().min(1, "is empty. Give it a value, or leave the key out."));

/** A variable can only give text, so `"true"` and `"false"` count too. */
export const flag = z.preprocess((value) => (value === "true" ? true : value === "false" ? false : value), z.boolean());

const fromDigits = (value: unknown): unknown =>
  typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;

export const amount = z.preprocess(fromDigits, z.number().min(0));
export const count = z.preprocess(fromDigits, z.int().min(0));
export const positiveCount = z.preprocess(fromDigits, z.int().min(1));

/** A hundred years. Much more, and the time at which it ends is no date. */
const LONGEST_MS = 36_500 * 86_400_000;

/** Gives milliseconds. */
export const duration = text.transform((written, context) => {
  const ms = parseDuration(written);
  if (ms !== undefined) return ms <= LONGEST_MS ? ms : refuse(context, [], "must be at most 36500d.");
  const message = `${JSON.stringify(written)} is not a duration. Write a number and a unit: 500ms, 30s, 5m, 24h or 7d.`;
  return refuse(context, [], message);
});

export const positiveDuration = duration.refine((ms) => ms > 0, "must be longer than 0.");

/** The message leaves the value out, since a URL may hold a secret. */
export const webUrl = z
  .string()
  .refine(
    (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
    "must be a URL that starts with http:// or https://.",
  );

/** Gives an absolute path. */
export const pathIn = (folder: string) => filledText.transform((path) => absolutePath(folder, path));

/** A list, which may be written as its one item. */
export const listOf = <T extends z.ZodType>(item: T) =>
  z
    .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item))
    .meta({ type: ["array", "string"] });

/** A map of keys, which may be written with nothing under it. */
export const section = <T extends z.ZodType>(keys: T) => z.preprocess((value) => value ?? {}, keys);

/** Adds a fault from within a transform. `path` starts at the value that is being transformed. */
export function refuse(context: { issues: z.core.$ZodRawIssue[] }, path: PropertyKey[], message: string): never {
  context.issues.push({ code: "custom", path, message, input: undefined });
  return z.NEVER;
}
