import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export interface Machine {
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly platform: NodeJS.Platform;
}

const IN_A_PROJECT = [
  ".mcp.json",
  ".cursor/mcp.json",
  ".vscode/mcp.json",
  ".gemini/settings.json",
  ".codex/config.toml",
  ".zed/settings.json",
];

/** The hosts' configs that exist for these project folders and for the user, the projects' first. */
export function findHostConfigs(
  projects: readonly string[],
  machine: Machine = { home: homedir(), env: process.env, platform: process.platform },
): string[] {
  const candidates = [
    ...projects.flatMap((folder) => IN_A_PROJECT.map((file) => join(folder, file))),
    ...usersFiles(machine),
  ];
  return distinctFiles(candidates);
}

/** Those that exist, each once by whichever link it is reached. */
export function distinctFiles(files: readonly string[]): string[] {
  const byRealPath = new Map<string, string>();
  for (const file of files.filter((one) => existsSync(one))) {
    const real = realpathSync(file);
    if (!byRealPath.has(real)) byRealPath.set(real, file);
  }
  return [...byRealPath.values()];
}

function usersFiles({ home, env, platform }: Machine): string[] {
  const xdg = env.XDG_CONFIG_HOME || join(home, ".config");
  const roaming = env.APPDATA || join(home, "AppData/Roaming");
  const appData =
    platform === "darwin" ? join(home, "Library/Application Support") : platform === "win32" ? roaming : xdg;
  return [
    join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    join(appData, "Claude/claude_desktop_config.json"),
    join(home, ".cursor/mcp.json"),
    join(appData, "Code/User/mcp.json"),
    join(env.CODEX_HOME || join(home, ".codex"), "config.toml"),
    join(home, ".gemini/settings.json"),
    join(home, ".codeium/windsurf/mcp_config.json"),
    platform === "win32" ? join(roaming, "Zed/settings.json") : join(xdg, "zed/settings.json"),
  ];
}
