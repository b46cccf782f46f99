import { canonicalJson } from "../../core/json.js";
import type { HostServer, ServerEntry } from "./entry.js";
import type { HostConfig } from "./read.js";
import { type Secret, SecretKeeper } from "./secrets.js";
import { variablesIn } from "./variables.js";

/** A server under its name in the new config, with no secret left in its entry. */
export interface Imported extends HostServer {
  readonly file: string;
}

export interface Gathered {
  readonly servers: readonly Imported[];
  readonly secrets: readonly Secret[];
  readonly remarks: readonly string[];
}

/** Several hosts' lists as one. A server that hosts share is taken once, and different ones never share a name. */
export function gatherServers(configs: readonly HostConfig[]): Gathered {
  const all = configs.flatMap(({ file, servers }) => servers.map((server): Imported => ({ ...server, file })));
  const keeper = new SecretKeeper(new Set(all.flatMap(({ entry }) => variablesOf(entry).map(({ name }) => name))));
  const remarks = configs.flatMap(({ skipped }) => skipped);
  const servers: Imported[] = [];
  const seen = new Set<string>();
  for (const server of all) {
    const { file, entry, onlyTools, exceptTools, dropped } = server;
    const sameness = canonicalJson({ name: server.name, entry, onlyTools, exceptTools });
    if (seen.has(sameness)) continue;
    seen.add(sameness);

    const name = freeName(server.name, new Set(servers.map((other) => other.name)));
    if (name !== server.name) remarks.push(`${file}: server "${server.name}" is taken as "${name}".`);
    if (dropped.length > 0) remarks.push(`${file}: server "${server.name}" is taken without ${dropped.join(", ")}.`);
    servers.push({ ...server, name, entry: keeper.withoutSecrets(server, file) });
  }
  return { servers, secrets: keeper.secrets, remarks };
}

export function variablesOf({
  command,
  args = [],
  env = {},
  cwd,
  url,
  headers = {},
}: ServerEntry): ReturnType<typeof variablesIn> {
  return [command, ...args, ...Object.values(env), cwd, url, ...Object.values(headers)].flatMap((text) =>
    variablesIn(text ?? ""),
  );
}

/** A name is the first part of its tools' ids, so it can hold neither `/` nor `*`. */
export function freeName(wanted: string, taken: ReadonlySet<string>): string {
  const stem = wanted.replace(/[/*${}\p{C}]+/gu, "-").replace(/^[\s-]+|[\s-]+$/g, "") || "server";
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
  return name;
}
