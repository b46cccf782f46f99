import type { Lock } from "../catalog/lock-file.js";
import type { Expression, Rule, Template, WrittenCard } from "../core/card.js";
import { ConfigError, messageOf } from "../core/errors.js";
import type { Settings } from "../core/settings.js";
import { membersRead, problemWith } from "../policy/expressions.js";
import { problemWithInput } from "../policy/schema-check.js";
import { expressionsIn } from "../policy/templates.js";
import { backendFindings } from "./card-tools/findings.js";
import { type Finding, guardProblems, type Path } from "./check-guards.js";

/** Throws `ConfigError`, with every place and cause, if a card could not be enforced as it is written. */
export function checkSettings(settings: Settings, lock?: Lock): void {
  const findings = [
    ...settings.servers.flatMap(({ name, who, resources }): Finding[] => [
      [["servers", name, "who"], whoProblem(who)],
      ...ruleFindings(["servers", name, "resources", "rules"], resources ? resources.rules : []),
    ]),
    ...settings.cards.flatMap(cardFindings),
    ...backendFindings(settings),
    ...guardProblems(settings, lock),
  ];
  const lines = findings.flatMap(([path, problem]) => (problem ? [`${settings.locate(path)}: ${problem}`] : []));
  if (lines.length > 0) throw new ConfigError([...new Set(lines)].join("\n"));
}

export function cardFindings(card: WrittenCard): Finding[] {
  const at = (...path: Path): Path => ["tools", card.key, ...path];
  const each = <T>(map: Readonly<Record<string, T>> | undefined): [string, T][] => Object.entries(map ?? {});
  return [
    [at("who"), whoProblem(card.who)],
    ...each(card.inputs).map(([name, schema]): Finding => {
      const problem = problemWithInput(schema);
      return [at("inputs", name), problem && `the schema of "${name}" cannot be enforced: ${problem}`];
    }),
    ...each(card.bind).map(([name, value]): Finding => [at("bind", name), expressionProblem(value)]),
    ...each(card.lookup).flatMap(([name, { args }]) =>
      each(args).map(([key, value]): Finding => [at("lookup", name, "args", key), expressionProblem(value)]),
    ),
    ...ruleFindings(at("rules"), card.rules ?? []),
    ...(card.limits ?? []).flatMap(({ sum, by }, index): Finding[] => [
      [at("limits", index, "sum"), expressionProblem(sum)],
      [at("limits", index, "by"), expressionProblem(by)],
    ]),
    [at("approval", "by"), expressionProblem(card.approval?.by)],
    [at("approval", "show"), templateProblem(card.approval?.show)],
    [at("once", "key"), expressionProblem(card.once?.key)],
  ];
}

function ruleFindings(path: Path, rules: readonly Rule[]): Finding[] {
  return rules.flatMap(({ effect, when, message }, index): Finding[] => [
    [[...path, index, effect], expressionProblem(when)],
    [[...path, index, "message"], templateProblem(message)],
  ]);
}

function expressionProblem(expression: Expression | undefined): string | undefined {
  return typeof expression === "string" ? problemWith(expression) : undefined;
}

function whoProblem(who: Expression | undefined): string | undefined {
  if (typeof who !== "string") return undefined;
  const problem = problemWith(who);
  if (problem) return problem;
  const root = ["args", "lookup", "seen", "approver", "steps"].find((name) => membersRead(who, name).length > 0);
  return root && `"who" is decided before any call, so it cannot read "${root}". Use a "deny" rule for that.`;
}

function templateProblem(template: Template | undefined): string | undefined {
  if (template === undefined) return undefined;
  try {
    return expressionsIn(template).map(problemWith).find(Boolean);
  } catch (error) {
    return messageOf(error);
  }
}
