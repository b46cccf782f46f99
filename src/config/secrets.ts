import { unescape as percentDecoded } from "node:querystring";
import type { WrittenConfig } from "./schema.js";
import { namesSecret } from "./variables.js";

/** Shorter values occur in any text by chance. */
const SHORTEST = 6;

/** The values to mask: those that variables brought in under a secret's name, and what is a secret by its place. */
export function secretsOf(config: WrittenConfig, fromVariables: readonly string[]): string[] {
  const { store, users, auth, servers, mcpServers, tools, catalog, webhook } = config;
  const databases = [store, ...tools.flatMap(({ backend }) => (backend?.kind === "sql" ? [backend.database] : []))];
  const all = [
    // A server that echoes a credential seldom repeats its scheme.
    ...fromVariables.flatMap((value) => [value, value.trim().replace(/^(Bearer|Basic|Token) +/i, "")]),
    ...users.map(({ token }) => token),
    auth?.console?.clientSecret,
    webhook?.secret,
    catalog.embeddings?.key,
    ...databases.flatMap((database) => ("url" in database ? passwordsIn(database.url) : [])),
    ...[...servers, ...mcpServers].flatMap(({ transport, filed }) =>
      transport.kind === "stdio"
        ? filed.filter(namesSecret).map((name) => transport.env[name])
        : [transport.oauth?.clientSecret, ...passwordsIn(transport.url)],
    ),
  ];
  return [...new Set(all.filter((secret): secret is string => secret !== undefined && secret.length >= SHORTEST))];
}

function passwordsIn(url: string): string[] {
  const password = URL.canParse(url) ? new URL(url).password : "";
  return [password, percentDecoded(password)];
}
