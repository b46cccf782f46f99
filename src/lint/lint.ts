import { ConfigError } from "../core/errors.js";
import { nearest } from "../core/nearest.js";
import { type Finding, type Rule, SEVERITIES, WHOLE_CATALOG } from "./rule.js";
import { RULES } from "./rules.js";
import { type LintTool, type Subject, subjectOf } from "./subject.js";
import { loadTokenCounter } from "./tokens.js";

export interface Report {
  /** Those of the whole catalog first, then tool by tool, the gravest first. */
  readonly findings: readonly Finding[];
  /** What each tool's definition costs, by its id. */
  readonly tokens: ReadonlyMap<string, number>;
}

export async function lintTools(tools: readonly LintTool[]): Promise<Report> {
  const countTokens = await loadTokenCounter();
  const subjects = tools.map((tool) => subjectOf(tool, countTokens(tool.definition)));
  const names = new Set(subjects.flatMap(({ name, ownName }) => [name, ownName]));
  const byTool = new Map<Subject | undefined, Finding[]>([undefined, ...subjects].map((subject) => [subject, []]));
  for (const rule of SEVERITIES.flatMap((severity) => RULES.filter((rule) => rule.severity === severity))) {
    const judged = subjects.filter(({ off }) => !off?.includes(rule.id));
    for (const { tool, message } of faults(rule, judged, names)) {
      const { id, severity, fix } = rule;
      byTool.get(tool)?.push({ tool: tool?.id ?? WHOLE_CATALOG, rule: id, severity, message, fix });
    }
  }
  return { findings: [...byTool.values()].flat(), tokens: new Map(subjects.map(({ id, tokens }) => [id, tokens])) };
}

/** Throws `ConfigError` for an id that no rule has, which would otherwise turn nothing off in silence. */
export function checkRuleId(id: string, place: string): void {
  const ids = RULES.map((rule) => rule.id);
  if (ids.includes(id)) return;
  const meant = nearest(id, ids);
  const advice = meant ? `Did you mean "${meant}"?` : `"toolcard lint --rules" lists them.`;
  throw new ConfigError(`${place}: ${JSON.stringify(id)} is not a lint rule. ${advice}`);
}

function faults(rule: Rule, tools: readonly Subject[], names: ReadonlySet<string>) {
  if ("checkAll" in rule) return rule.checkAll(tools);
  return tools.flatMap((tool) => {
    const message = rule.check(tool, names);
    return message ? [{ tool, message }] : [];
  });
}
