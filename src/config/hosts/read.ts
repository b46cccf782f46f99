import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { ConfigError } from "../../core/errors.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { type HostServer, readEntry, type ServerEntry } from "./entry.js";
import { type Host, hostOf } from "./known.js";
import { parseHostFile } from "./parse.js";

/** Most of a large file is a host's own history. What is imported has to fit in a config. */
const MOST_SERVERS = 1000;
const MOST_CHARACTERS = 2 ** 20;

export interface HostConfig {
  /** Absolute. */
  readonly file: string;
  readonly host: Host;
  /** Without the entries that start Toolcard itself. */
  readonly servers: readonly HostServer[];
  /** A sentence for each entry that cannot be taken. */
  readonly skipped: readonly string[];
}

/** The servers that a host working in `project` takes from this file. Throws `ConfigError` if it does not parse. */
export function readHostConfig(path: string, project: string): HostConfig {
  const file = resolve(path);
  const content = parseHostFile(file);
  if (!isObject(content)) throw new ConfigError(`${file} is not a host's config: it holds no map of settings.`);
  // VS Code's settings.json has its list under "mcp".
  const top = isObject(content.mcp) ? { ...content.mcp, ...content } : content;
  const host = hostOf(file, Object.keys(top));
  const list = top[host.key] ?? {};
  if (!isObject(list)) throw new ConfigError(`${file}: "${host.key}" must map each server's name to its settings.`);

  const entries = Object.entries({ ...list, ...listOfProject(top, project) });
  if (entries.length > MOST_SERVERS || sizeOf(entries) > MOST_CHARACTERS) {
    throw new ConfigError(
      `${file} passes the limit of ${MOST_SERVERS} servers or 1 MiB of their settings. Give --from a copy with only those that you need.`,
    );
  }
  const workspace = projectOf(file) ?? project;
  const servers: HostServer[] = [];
  const skipped: string[] = [];
  for (const [name, value] of entries) {
    try {
      const server = readEntry(name, value, host, workspace);
      if (!isToolcard(name, server.entry)) servers.push(server);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      skipped.push(`${file}: server "${name}" is left out: ${error.message.replace(/\.$/, "")}.`);
    }
  }
  return { file, host, servers, skipped };
}

/** The characters of all keys and values. It does not recurse, since TOML's dotted keys nest without limit. */
function sizeOf(root: unknown): number {
  let size = 0;
  for (const left = [root]; left.length > 0; ) {
    const value = left.pop();
    if (typeof value !== "object" || value === null) size += String(value).length + 1;
    else if (Array.isArray(value)) for (const item of value) left.push(item);
    else for (const member of Object.entries(value)) left.push(member);
  }
  return size;
}

/** The folder that a project's own config belongs to. */
function projectOf(file: string): string | undefined {
  const folder = /[\\/]\.mcp\.json$/.test(file)
    ? dirname(file)
    : /[\\/]\.(cursor|vscode|gemini|codex|zed)[\\/][^\\/]+$/.test(file)
      ? dirname(dirname(file))
      : undefined;
  return folder === homedir() ? undefined : folder;
}

/** Claude Code keeps a list for each project in the user's file. Other projects' lists are not for this config. */
function listOfProject({ projects }: JsonObject, project: string): JsonObject {
  const real = (folder: string): string => (existsSync(folder) ? realpathSync(folder) : resolve(folder));
  const here = real(project);
  const own = Object.entries(isObject(projects) ? projects : {}).find(([folder]) => real(folder) === here)?.[1];
  return isObject(own) && isObject(own.mcpServers) ? own.mcpServers : {};
}

/** A gateway that imported its own entry would start itself without end. */
function isToolcard(name: string, { command = "", args = [] }: ServerEntry): boolean {
  const before = [command, ...args.slice(0, Math.max(args.indexOf("serve"), 0))];
  const isOurs = (word: string): boolean =>
    /(^|[\\/])(toolcard(@[^\\/]*|\.\w+)?|dist[\\/]cli[\\/]main\.js)$/.test(word);
  return name === "toolcard" || (args.includes("serve") && before.some(isOurs));
}
