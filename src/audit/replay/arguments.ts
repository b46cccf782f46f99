import { toolFromCards } from "../../catalog/tools.js";
import type { Expression, Scope } from "../../core/card.js";
import { RuleError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { Tool } from "../../core/tool.js";
import { checkArguments } from "../../policy/arguments.js";
import { withDefaults } from "../../policy/defaults.js";
import { membersRead } from "../../policy/expressions.js";
import type { RecordedCall } from "../../store/record.js";
import { readingsOf } from "../card-reads.js";
import type { Configs } from "./configs.js";
import { CannotJudge, wasChecked } from "./recorded.js";

/** `args` other than in `args.name`, as in `size(args)` or `args.exists(…)`. */
const WHOLE_ARGS = /\bargs\b(?!\s*\.\s*\w+\b(?!\s*\())/;

/** The arguments as the other config's rules would see them. Throws `RuleError` if it refuses them, or `CannotJudge`. */
export function argumentsFor(call: RecordedCall, bare: Tool, scope: Scope, configs: Configs): JsonObject {
  const { bind } = bare.card;
  // What is no longer bound stays in, since the model would then have had to send it.
  const sent = without(call.args, (key) => Boolean(call.bound?.includes(key)) && Object.hasOwn(bind, key));
  const refusedAsSent = !wasChecked(call) && call.code === "invalid_arguments";
  if (refusedAsSent && Object.keys(sent).join() === "arguments") throw new RuleError("The arguments are no object.");
  if (call.omitted && !wasChecked(call)) throw new CannotJudge("log.omit kept some arguments out of the record");

  // Arguments with gaps would fail the tool's own schema, which they are known to have passed.
  const defined = call.omitted ? undefined : configs.definedTool(call);
  const checked = checkArguments(defined ?? withoutOmittedInputs(bare, call), withDefaults(bare, sent), scope);
  if (checked.problem !== undefined) throw new RuleError(checked.problem);
  if (defined || !refusedAsSent) return checked.args;

  const basis = configs.basisOf(call);
  if (!basis) throw new CannotJudge("its arguments were refused, and the lock file lacks the schema that they met");
  const byOldCard = checkArguments(toolFromCards(call.tool, basis), sent, { ...scope, user: call.user });
  if (byOldCard.problem === undefined) throw new RuleError("The tool's own schema refuses the arguments.");
  return checked.args;
}

/** Throws `CannotJudge` if the card reads an argument that `log.omit` kept out of the record. */
export function requireArguments(call: RecordedCall, { card, server, digest }: Tool): void {
  const omitted = omittedHeads(call);
  if (omitted.length === 0) return;
  const isDeciding = (key: string): boolean => key !== "approval";
  const read = readingsOf(card).some(([key, expression]) => isDeciding(key) && readsAny(expression, omitted));
  // A card that is a tool declares every parameter, and one whose definition is unchanged accepts what it did.
  const isUnchanged =
    server === "" && digest === call.definition && card.keys.every((key) => key === call.tool || key === "*");
  if (read || (!isUnchanged && omitted.some((name) => Object.hasOwn(card.inputs, name)))) {
    throw new CannotJudge(`the card reads what log.omit kept out of the record (${omitted.join(", ")})`);
  }
}

export function readsAny(expression: Expression, names: readonly string[]): boolean {
  if (names.length === 0) return false;
  if (typeof expression !== "string" || WHOLE_ARGS.test(expression)) return true;
  return membersRead(expression, "args").some((name) => names.includes(name));
}

export function omittedHeads({ omitted = [] }: RecordedCall): string[] {
  return omitted.map((path) => path.split(".")[0] ?? path);
}

function withoutOmittedInputs(tool: Tool, call: RecordedCall): Tool {
  const omitted = omittedHeads(call);
  if (!omitted.some((name) => Object.hasOwn(tool.card.inputs, name))) return tool;
  const card = { ...tool.card, inputs: without(tool.card.inputs, (key) => omitted.includes(key)) };
  return {
    ...tool,
    card,
    definition: { ...tool.definition, inputSchema: { type: "object", additionalProperties: true } },
  };
}

function without<T>(object: Readonly<Record<string, T>>, drops: (key: string) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !drops(key)));
}
