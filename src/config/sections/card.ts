import * as z from "zod";
import { type CardTest, type JsonSchema, TIERS, type WrittenCard } from "../../core/card.js";
import { isObject } from "../../core/json.js";
import { duration, filledText, flag, listOf, positiveDuration, refuse, section } from "../fields.js";
import { grpc, http, sql, steps } from "./backends.js";
import { celCondition, condition, expression, json, jsonMap } from "./expressions.js";
import { dottedPaths, limits, namedLimits, namedRules, returns, rules } from "./guards.js";
import { userFacts } from "./users.js";

const TOOL_NAME = /^[A-Za-z0-9_-]{1,46}$/;
const NAME_RULE = "must be 1 to 46 letters, digits, _ or -, so that every host accepts it.";

export const tier = z.enum(TIERS);

const approval = z
  .strictObject({
    by: celCondition.optional().describe("Who may say yes; never the caller. Without it the caller confirms."),
    show: filledText.optional().describe("Shown above the arguments. Takes CEL inside {{ }}."),
    expires: positiveDuration.optional().describe("How long it waits for an answer and its use. By default 1h."),
    wait: duration.optional().describe("How long a call holds for the answer. By default 0s."),
    remember: duration.optional().describe("For this long, one yes answers the tier's ask for that user and tool."),
  })
  .transform(({ by, show, expires, wait, remember }, context) => {
    if (by !== undefined && remember)
      refuse(context, ["remember"], `cannot go with "by": an approver answers each call. Remove one.`);
    return { by, show, expiresMs: expires, waitMs: wait, rememberMs: remember };
  });

const givenUser = z.strictObject({ id: filledText.default("test"), ...userFacts });

const test = z
  .strictObject({
    name: filledText.optional(),
    user: z
      .union([filledText, givenUser], "must be an id under users, or a map of id, roles, tenant and claims.")
      .optional(),
    args: jsonMap.default({}),
    lookup: jsonMap.default({}).describe("What each lookup gives."),
    seen: z.strictObject({ untrusted: flag.default(false), private: flag.default(false) }).optional(),
    expect: z.enum(["allow", "ask", "deny"]),
  })
  .transform((written): CardTest => written);

export const cardKeys = (folder: string) =>
  z.strictObject({
    name: filledText
      .refine((name) => TOOL_NAME.test(name), NAME_RULE)
      .optional()
      .describe("The name that the model sees."),
    description: filledText.optional().describe("What the model reads, in place of the tool's own."),
    examples: listOf(json).optional().describe("Added to the description."),
    guide: filledText.optional().describe("Longer help, given with search hits and argument errors."),
    deprecated: z.union([z.boolean(), z.string()], "must be true, or text that names the successor.").optional(),
    owner: filledText.optional().describe("Who answers for the tool."),
    risk: tier.optional().describe("The tier."),
    who: condition.optional().describe("Who sees the tool and may call it."),
    hidden: flag.optional().describe("The model can neither see nor call it; lookup and steps can."),
    inputs: jsonMap.optional().describe("JSON Schema for each parameter, on top of the tool's own."),
    bind: z.record(z.string(), expression).optional().describe("Parameters that the gateway fills in."),
    lookup: z
      .record(z.string(), z.strictObject({ tool: filledText, args: z.record(z.string(), expression).default({}) }))
      .optional()
      .describe("Facts for the rules, fetched with read tools."),
    rules: rules.optional(),
    limits: limits.optional(),
    approval: approval.optional(),
    once: z
      .strictObject({ key: expression.optional(), for: positiveDuration.optional().describe("By default 24h.") })
      .optional()
      .describe("A repeat with the same key gets the first outcome, and does not run."),
    atomic: flag.optional().describe("An error from this tool means that nothing happened."),
    timeout: positiveDuration.optional().describe("How long it may go without progress. By default 60s."),
    deadline: positiveDuration.optional().describe("How long it may take in all. By default 1h."),
    background: flag.optional().describe("Makes each call a task."),
    returns: returns.optional(),
    sends: flag.optional().describe("The tool can carry data out."),
    log: z
      .strictObject({ omit: dottedPaths.optional(), result: z.enum(["digest", "full", "none"]).optional() })
      .optional()
      .describe("What the record keeps."),
    tests: z.array(test).optional().describe(`Cases for "toolcard test".`),
    lint: z
      .strictObject({ off: listOf(filledText) })
      .optional()
      .describe("Lint rules that do not apply to this tool."),
    http: http.optional().describe("Makes the card a tool that sends a request."),
    sql: sql(folder).optional().describe("Makes the card a tool that runs a statement."),
    grpc: grpc(folder).optional().describe("Makes the card a tool that calls a unary method."),
    steps: steps.optional().describe("Makes the card a tool that calls others in turn."),
  });

type Keys = z.output<ReturnType<typeof cardKeys>>;

export const cardsSection = (folder: string) =>
  z.record(z.string(), section(cardKeys(folder))).transform((cards, context) =>
    Object.entries(cards).map(([key, keys]) => {
      const problem = problemWithKey(key, keys);
      return problem ? refuse(context, [key], problem) : writtenCard(key, keys);
    }),
  );

export function writtenCard(key: string, keys: Keys): WrittenCard {
  const { rules, limits, once, timeout, deadline, inputs, lint, http, sql, grpc, steps, ...same } = keys;
  const backend = http ?? sql ?? grpc ?? steps;
  const schemas = Object.entries(inputs ?? {});
  const optional = backend ? schemas.filter(([, schema]) => isObject(schema) && schema.optional === true) : [];
  const plain = schemas.map(([name, schema]) => {
    if (!backend || !isObject(schema) || typeof schema.optional !== "boolean") return [name, schema];
    const { optional: _, ...rest } = schema;
    return [name, rest];
  });
  return {
    ...same,
    key,
    backend,
    inputs: inputs && (Object.fromEntries(plain) as Record<string, JsonSchema>),
    optionalInputs: optional.map(([name]) => name),
    rules: rules && namedRules(key, rules),
    limits: limits && namedLimits(key, limits),
    once: once && { key: once.key, forMs: once.for },
    timeoutMs: timeout,
    deadlineMs: deadline,
    lintOff: lint?.off,
  };
}

function problemWithKey(key: string, { http, sql, grpc, steps }: Keys): string | undefined {
  // Such a card would match no tool, and its guards would be lost without a word.
  if (/^[\s‘’“”]|[\s‘’“”]$|\p{Cf}/u.test(key))
    return "has curly quotes, outer spaces or invisible characters. Type the key again.";
  const backends = [http, sql, grpc, steps].filter(Boolean).length;
  if (backends > 1) return `may have only one of "http", "sql", "grpc" and "steps".`;
  return backends === 1 && !TOOL_NAME.test(key)
    ? `is itself a tool, so its key is its name, and ${NAME_RULE}`
    : undefined;
}
