import type { ServerSettings } from "../core/settings.js";
import { type Knowledge, serverStanding } from "./entries.js";
import { prefixOf } from "./names.js";

/** The accepted instructions of `servers`. Where the config has several servers, each text is headed by its own. */
export function joinInstructions(knowledge: Knowledge, servers: readonly ServerSettings[]): string | undefined {
  const alone = knowledge.settings.servers.filter((server) => !server.off).length === 1;
  const sections = servers.flatMap((server) => {
    const { state, text } = serverStanding(knowledge, server.name).instructions;
    if (state !== "accepted" || text === undefined) return [];
    return [alone ? text : `${heading(server)}\n\n${text}`];
  });
  return sections.length > 0 ? sections.join("\n\n") : undefined;
}

/** A server's text speaks of its tools by their bare names, so the heading says what they are called here. */
function heading(server: ServerSettings): string {
  const prefix = prefixOf(server);
  return prefix === "" ? `# ${server.name}` : `# ${server.name} (its tools' names start with ${prefix})`;
}
