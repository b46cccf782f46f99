import * as z from "zod";
import type { Limit, Returns, Rule } from "../../core/card.js";
import { amount, count, filledText, flag, listOf, positiveCount, positiveDuration, refuse } from "../fields.js";
import { condition, expression } from "./expressions.js";

const id = filledText.optional().describe("Its name on the record. By default, its place in the config.");
const observe = flag.default(false).describe("Only record what it would have done.");

const rule = z
  .strictObject({
    deny: condition.optional().describe("Refuse the call when this holds."),
    ask: condition.optional().describe("Ask for a yes when this holds."),
    message: filledText.optional().describe("What the model is told. Takes CEL inside {{ }}."),
    id,
    observe,
  })
  .transform(({ deny, ask, ...rest }, context) => {
    const when = deny ?? ask;
    if (when === undefined || (deny !== undefined && ask !== undefined)) {
      return refuse(context, [], `needs either "deny" or "ask". For both, write two rules.`);
    }
    return { ...rest, when, effect: deny === undefined ? ("ask" as const) : ("deny" as const) };
  });

export const rules = z.array(rule).describe("Any deny wins, then any ask. A rule that fails to evaluate refuses.");

export function namedRules(owner: string, written: z.output<typeof rules>): Rule[] {
  return written.map((one, index) => ({ ...one, id: one.id ?? `${owner}#rules[${index}]` }));
}

const limit = z
  .strictObject({
    calls: count.optional().describe("How many calls."),
    sum: expression.optional().describe("What each call adds, such as args.amount."),
    max: amount.optional().describe("The most that the sum may reach."),
    per: positiveDuration.describe("The sliding window, such as 24h."),
    by: expression.optional().describe("Each value of this has a pool of its own. By default user.id."),
    then: z.enum(["deny", "ask"]).default("deny").describe("What happens past the limit."),
    id,
    observe,
  })
  .transform(({ calls, max, per, then, ...rest }, context) => {
    const most = calls ?? max;
    const isOneKind = calls === undefined ? rest.sum !== undefined : rest.sum === undefined && max === undefined;
    if (most === undefined || !isOneKind) return refuse(context, [], `needs either "calls", or "sum" with "max".`);
    return { ...rest, max: most, perMs: per, effect: then };
  });

export const limits = z
  .array(limit)
  .describe("Caps on calls or on a sum. A limit on a pattern is one pool for all its tools.");

export function namedLimits(owner: string, written: z.output<typeof limits>): Limit[] {
  return written.map((one, index) => ({
    ...one,
    id: one.id ?? `${owner}#limits[${index}]`,
    pool: JSON.stringify([owner, String(one.sum ?? "calls"), String(one.by ?? "user.id"), one.perMs]),
  }));
}

// A path in another notation would match nothing, and so hide nothing.
export const dottedPaths = listOf(
  filledText.refine(
    (path) => path.split(".").every((key) => key !== "" && key !== "$" && key === key.trim() && !/[[\]*,]/.test(key)),
    "must be a dotted path, such as lines.amount. It goes through arrays by itself, with no [] or *.",
  ),
);

export const returns = z
  .strictObject({
    pick: dottedPaths.optional().describe("The only fields that the model gets."),
    omit: dottedPaths.optional().describe("Fields that the model does not get."),
    max_chars: positiveCount.optional().describe("Cut a longer result, and let the model page through the rest."),
    untrusted: flag.optional().describe("The result is outside text, and is marked so."),
    private: flag.optional().describe("The result is private data."),
  })
  .transform(({ max_chars, ...rest }): Partial<Returns> => ({ ...rest, maxChars: max_chars }))
  .describe("What comes back.");
