import type { Returns, WrittenCard } from "../../core/card.js";
import { nearest } from "../../core/nearest.js";
import type { Tool } from "../../core/tool.js";
import type { Expected } from "../../policy/schema/expected.js";
import { type DeadEnd, furthest, outlineOf, type Reach, reachOf } from "../../policy/schema/reach.js";
import type { Finding, Survey } from "./finding.js";
import { mayBeOfUnknownServer } from "./unknown-servers.js";

const EFFECTS = { pick: "lets nothing through", omit: "hides nothing" };
const SHOWN_FIELDS = 12;
/** Longer numbers, such as years and ids, are often real keys. */
const INDEX = /^\d{1,2}$/;

/** Paths under `log.omit`, `pick` and `omit` that match nothing. No call fails over one, so only this shows it. */
export function pathFindings(card: WrittenCard, tools: readonly Tool[], survey: Survey): Finding[] {
  const { key, log, returns } = card;
  // A pattern's path is meant for those of its tools that have it, and an unknown tool may be one.
  const isPartial = tools.length === 0 || mayBeOfUnknownServer(key, survey);
  const outlines = (kind: "inputSchema" | "outputSchema"): Expected[] => [
    ...tools.map(({ definition }) => outlineOf(definition[kind])),
    ...(isPartial ? [outlineOf(undefined)] : []),
  ];
  const inputs = log?.omit?.length ? outlines("inputSchema") : [];
  const unlogged = (log?.omit ?? []).flatMap((path, index): Finding[] => {
    const keys = path.split(".");
    const reach = furthest(inputs.map((input) => reachOf(input, keys)));
    const problem = problemWith(keys, reach, "args", "input");
    if (!problem) return [];
    const place = survey.settings.locate(["tools", key, "log", "omit", index]);
    const message = `"${path}" in "log.omit" of the card "${key}" keeps nothing out of the record. ${problem}`;
    return [{ severity: "warning", rule: "missing-parameter", subject: key, place, message }];
  });
  const outputs = returns?.pick || returns?.omit?.length ? outlines("outputSchema") : [];
  return [...unlogged, ...returnsFindings(returns ?? {}, outputs, key, ["tools", key], survey)];
}

/** Resources have no schema, so only a path that is wrong on its face shows. */
export function resourcePathFindings(survey: Survey): Finding[] {
  return survey.settings.servers.flatMap(({ name, resources }) =>
    resources ? returnsFindings(resources.returns, [], name, ["servers", name, "resources"], survey) : [],
  );
}

function returnsFindings(
  returns: Partial<Returns>,
  outputs: readonly Expected[],
  subject: string,
  under: readonly string[],
  { settings }: Survey,
): Finding[] {
  return (["pick", "omit"] as const).flatMap((mode) =>
    (returns[mode] ?? []).flatMap((path, index): Finding[] => {
      const keys = path.split(".");
      const reach = furthest(outputs.flatMap((output) => [reachOf(output, keys), ...inWrapper(output, keys)]));
      const problem = problemWith(keys, reach, "structuredContent", "output");
      if (!problem) return [];
      const place = settings.locate([...under, "returns", mode, index]);
      const message = `"${path}" in "returns.${mode}" of "${subject}" ${EFFECTS[mode]}. ${problem}`;
      return [{ severity: "warning", rule: "path-unmatched", subject, place, message }];
    }),
  );
}

/** Paths also apply inside the one member in which an SDK wraps the data. */
function inWrapper(output: Expected, keys: readonly string[]): Reach[] {
  const [only, other] = output.declared;
  if (only === undefined || other !== undefined) return [];
  const inner = output.member(only);
  return only === "result" || inner.allows("string") ? [reachOf(inner, keys)] : [];
}

/** `prefix` is the name of the whole, which people put first. */
function problemWith(
  keys: readonly string[],
  reach: Reach | undefined,
  prefix: string,
  schema: "input" | "output",
): string | undefined {
  if (reach === "declared") return undefined;
  const end = typeof reach === "object" ? reach : undefined;
  const write = (kept: readonly string[]): string => `Write "${kept.join(".")}".`;
  if (keys.some((key) => /[‘’“”]/.test(key))) return "It has curly quotes, which count as part of it. Leave them out.";
  if (keys[0] === prefix && keys.length > 1 && !end?.at)
    return `A path starts inside "${prefix}". ${write(keys.slice(1))}`;
  const isIndex = (key: string, at: number): boolean =>
    end ? end.isList && at === end.at && /^\d+$/.test(key) : INDEX.test(key);
  const named = keys.filter((key, at) => !isIndex(key, at));
  if (named.length < keys.length) {
    const fix = named.length > 0 ? write(named) : "Name a field of the items.";
    return `A path takes no index: it goes through every item of an array. ${fix}`;
  }
  return end && describeEnd(keys, end, schema);
}

function describeEnd(keys: readonly string[], { at, fields }: DeadEnd, schema: string): string {
  const lacks = `The ${schema} schema has no "${keys[at]}"${at > 0 ? ` in "${keys.slice(0, at).join(".")}"` : ""}.`;
  const meant = nearest(keys[at] ?? "", fields);
  if (meant) return `${lacks} Did you mean "${[...keys.slice(0, at), meant, ...keys.slice(at + 1)].join(".")}"?`;
  if (fields.length === 0) return `${lacks} That value has no fields, so end the path at it.`;
  return `${lacks} It has ${fields.slice(0, SHOWN_FIELDS).join(", ")}${fields.length > SHOWN_FIELDS ? " and more" : ""}.`;
}
