import { isPinnedBy } from "../../catalog/search-mode.js";
import type { Lookup, WrittenCard } from "../../core/card.js";
import { isObject } from "../../core/json.js";
import { nearest } from "../../core/nearest.js";
import type { Tool } from "../../core/tool.js";
import { membersRead } from "../../policy/expressions.js";
import { listedInputSchema } from "../../policy/listed-schemas.js";
import { outlineOf } from "../../policy/schema/reach.js";
import { readingsOf } from "../card-reads.js";
import { cardToolFindings } from "./backends.js";
import { factFindings } from "./facts.js";
import { type Finding, groupBy, type Survey } from "./finding.js";
import { pathFindings } from "./paths.js";
import { mayBeOfUnknownServer } from "./unknown-servers.js";

/** Cards that do not fit the tools: none matches, a name leads nowhere, or a lookup or step cannot run. */
export function cardFindings(survey: Survey): Finding[] {
  const ofCard = groupBy(
    survey.tools.flatMap((tool) => tool.card.keys.map((key) => ({ key, tool }))),
    ({ key }) => key,
  );
  return survey.settings.cards.flatMap((card) => {
    const tools = ofCard.get(card.key)?.map(({ tool }) => tool) ?? [];
    const fit = tools.length === 0 ? unmatched(card, survey) : missingParameters(card, tools, survey);
    return [
      ...fit,
      ...pathFindings(card, tools, survey),
      ...factFindings(card, tools, survey),
      ...lookupFindings(card, tools, survey),
      ...stepFindings(card, survey),
      ...cardToolFindings(card, tools, survey),
    ];
  });
}

/** Entries of `catalog.pinned` that pin nothing. */
export function pinFindings(survey: Survey): Finding[] {
  const { settings, tools } = survey;
  return settings.catalog.pinned.flatMap((pattern, index): Finding[] => {
    if (tools.some((tool) => isPinnedBy(pattern, tool)) || mayBeOfUnknownServer(pattern, survey)) return [];
    const place = settings.locate(["catalog", "pinned", index]);
    const message = `"${pattern}" is pinned, but matches no tool.${suggestion(pattern, tools)}`;
    return [{ severity: "warning", rule: "pin-unmatched", subject: pattern, place, message }];
  });
}

function unmatched({ key }: WrittenCard, survey: Survey): Finding[] {
  if (mayBeOfUnknownServer(key, survey)) return [];
  const place = survey.settings.locate(["tools", key]);
  const message = `The card "${key}" matches no tool, so it guards nothing.${suggestion(key, survey.tools)}`;
  return [{ severity: "warning", rule: "card-unmatched", subject: key, place, message }];
}

function missingParameters(card: WrittenCard, tools: readonly Tool[], { settings }: Survey): Finding[] {
  const named = [
    ...Object.keys(card.inputs ?? {}).map((name) => ({ key: "inputs", name })),
    ...Object.keys(card.bind ?? {}).map((name) => ({ key: "bind", name })),
    ...readingsOf(card).flatMap(([key, expression]) => membersRead(expression, "args").map((name) => ({ key, name }))),
  ];
  if (named.length === 0) return [];
  const declared = tools.map((tool) => ({ id: tool.id, parameters: parametersOf(tool) }));
  return [...groupBy(named, ({ name }) => name)].flatMap(([name, uses]): Finding[] => {
    const lacking = declared.filter(({ parameters }) => !parameters.includes(name));
    if (lacking.length === 0) return [];
    const keys = [...new Set(uses.map(({ key }) => key))];
    const meant = nearest(name, new Set(lacking.flatMap(({ parameters }) => parameters)));
    const fix = meant ? `Did you mean "${meant}"?` : "Narrow the card's key, or name a parameter that they have.";
    return [
      {
        severity: "warning",
        rule: "missing-parameter",
        subject: card.key,
        place: settings.locate(["tools", card.key, keys[0] ?? ""]),
        message: `The card "${card.key}" names the parameter "${name}" (in ${keys.join(", ")}), which these tools lack. ${fix}`,
        tools: lacking.map(({ id }) => id),
      },
    ];
  });
}

function lookupFindings({ key, lookup = {} }: WrittenCard, tools: readonly Tool[], survey: Survey): Finding[] {
  return Object.entries(lookup).flatMap(([name, call]): Finding[] => {
    const users = tools.filter(({ card }) => card.lookup[name] === call);
    const problem = callProblem(call, true, survey) ?? circleProblem(call, users, survey);
    if (!problem) return [];
    const place = survey.settings.locate(["tools", key, "lookup", name]);
    const message = `Every call under "${key}" is refused: its lookup "${name}" needs ${call.tool}, ${problem}`;
    return [{ severity: "error", rule: "lookup", subject: key, place, message }];
  });
}

/** Most often a pattern gives the lookup to the very tool that it calls. */
function circleProblem({ tool: first }: Lookup, users: readonly Tool[], { tools }: Survey): string | undefined {
  const reached = new Set([first]);
  for (const id of reached) {
    const card = tools.find((tool) => tool.id === id)?.card;
    const steps = card?.backend?.kind === "steps" ? card.backend.steps : [];
    for (const { tool } of [...Object.values(card?.lookup ?? {}), ...steps]) reached.add(tool);
  }
  const again = users.find(({ id }) => reached.has(id))?.id;
  if (again === undefined) return undefined;
  return again === first
    ? "which has this lookup too, and so needs itself. Put the lookup on cards that do not match that tool."
    : `whose own lookups or steps lead back to ${again}. Remove the circle.`;
}

/** A step that cannot run stops its card after the earlier steps have taken effect. */
function stepFindings({ key, backend }: WrittenCard, survey: Survey): Finding[] {
  const onlyReads = survey.tools.find(({ id }) => id === key)?.risk === "read";
  return (backend?.kind === "steps" ? backend.steps : []).flatMap((step, index): Finding[] => {
    const problem = callProblem(step, onlyReads, survey);
    if (!problem) return [];
    const place = survey.settings.locate(["tools", key, "steps", index]);
    const message = `Every call of "${key}" stops at step ${index + 1}: it needs ${step.tool}, ${problem}`;
    return [{ severity: "error", rule: "step", subject: key, place, message }];
  });
}

/** What is wrong with a call that a card makes itself, as the end of a sentence that names its tool. */
function callProblem({ tool: id, args }: Lookup, mustRead: boolean, survey: Survey): string | undefined {
  const tool = survey.tools.find((known) => known.id === id);
  if (!tool)
    return mayBeOfUnknownServer(id, survey) ? undefined : `which does not exist.${suggestion(id, survey.tools)}`;
  if (mustRead && tool.risk !== "read")
    return `whose risk is ${tool.risk}. If it only reads, give its card "risk: read".`;
  const given = Object.keys(args);
  const bound = given.find((name) => Object.hasOwn(tool.card.bind, name));
  if (bound) return `whose card binds "${bound}". Leave that argument out.`;
  const { required, properties, additionalProperties = false } = listedInputSchema(tool.definition, tool.card);
  const missing = [required].flat().find((name) => typeof name === "string" && !given.includes(name));
  if (missing) return `which also needs the argument "${missing}".`;
  const isClosed = isObject(properties) && Object.keys(properties).length > 0 && additionalProperties === false;
  const extra = isClosed && given.find((name) => !parametersOf(tool).includes(name));
  return extra ? `which has no parameter "${extra}".` : undefined;
}

/** The names that the tool's own schema declares, in any branch of it and through its references. */
function parametersOf({ definition }: Tool): string[] {
  return [...outlineOf(definition.inputSchema).declared];
}

/** Most often the key is the name that the model sees, or the tool's own name without its server. */
function suggestion(key: string, tools: readonly Tool[]): string {
  const named = tools.find(({ name, definition }) => name === key || definition.name === key);
  const candidates = tools.map(({ id, server }) => (key.endsWith("*") || key === server ? `${server}/*` : id));
  const meant = named?.id ?? nearest(key, new Set(candidates));
  return meant && meant !== key ? ` Did you mean "${meant}"?` : "";
}
