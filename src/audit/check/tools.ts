import { cardsMatching, serverOf } from "../../catalog/merge-cards.js";
import { isSealed, tierFromHints } from "../../catalog/tiers.js";
import type { WrittenCard } from "../../core/card.js";
import type { Tool } from "../../core/tool.js";
import { schemaFindings } from "../../policy/schema-check.js";
import { type Finding, groupBy, type Survey } from "./finding.js";

/** Bad schemas, and tools that are unguarded, always ask or do not exist. */
export function toolFindings(survey: Survey): Finding[] {
  const { settings } = survey;
  const served = survey.tools.filter(({ server }) => server !== "");
  const byServer = (rule: string, holds: (tool: Tool) => boolean, say: (server: string) => string): Finding[] =>
    [...groupBy(served.filter(holds), ({ server }) => server)].map(([server, tools]) => ({
      severity: "warning",
      rule,
      subject: server,
      place: settings.locate(["servers", server]),
      message: say(server),
      tools: tools.map(({ id }) => id),
    }));

  const isUnguarded = ({ id, risk, card }: Tool): boolean =>
    (risk === "write" || risk === "draft") && !card.hidden && !cardsMatching(id, settings).some(narrows);
  const lacksTier = ({ id, card, definition }: Tool): boolean => {
    const server = serverOf(id, settings);
    return !card.hidden && !card.risk && !server?.risk && !(server?.trusted && tierFromHints(definition));
  };
  return [
    ...served.flatMap(ownFindings),
    ...byServer(
      "unguarded",
      isUnguarded,
      (server) =>
        `These tools of "${server}" are unguarded: they can change things, and run with any arguments and no yes. Give them rules, limits or inputs, or "risk: approval".`,
    ),
    ...byServer(
      "no-tier",
      lacksTier,
      (server) =>
        `These tools of "${server}" have no tier, so every call asks for approval. Set "risk" on their cards or on the server, or "trusted: true" to go by its hints.`,
    ),
    ...byServer(
      "restricted",
      (tool) => isSealed(tool, serverOf(tool.id, settings)),
      (server) =>
        `These tools of "${server}" are restricted, and exist for nobody until their cards have both "who" and "approval.by".`,
    ).map((finding): Finding => ({ ...finding, severity: "note" })),
  ];
}

function ownFindings({ id, definition, fault }: Tool): Finding[] {
  const schemas = schemaFindings(definition).map(
    ({ severity, message }): Finding => ({ severity, rule: "schema", subject: id, message: `${id}: ${message}` }),
  );
  return fault ? [{ severity: "error", rule: "card-fault", subject: id, message: fault }, ...schemas] : schemas;
}

/** A rate limit over every tool, or a rule that is only observed, does not guard any one of them. */
function narrows({ key, rules = [], limits = [], inputs = {}, bind = {} }: WrittenCard): boolean {
  const binding = [...rules, ...(key === "*" ? [] : limits)].some(({ observe }) => !observe);
  return binding || Object.keys({ ...inputs, ...bind }).length > 0;
}
