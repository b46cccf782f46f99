import type { Prompt } from "../core/tool.js";
import { digestOfDefinition } from "./definitions.js";
import { isOffered, type Knowledge, nameEntries } from "./entries.js";

export function buildPrompts(knowledge: Knowledge): Prompt[] {
  const { entries } = nameEntries("prompts", knowledge);
  return entries.filter(isOffered).map(({ id, name, server, standing: { definition, state } }) => ({
    id,
    name,
    server: server.name,
    definition,
    digest: digestOfDefinition(definition),
    quarantined: state !== "accepted",
  }));
}
