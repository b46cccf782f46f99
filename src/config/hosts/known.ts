/** How one host writes its servers. */
export interface Host {
  readonly name: string;
  /** The key that its servers are under. */
  readonly key: "mcpServers" | "servers" | "context_servers" | "mcp_servers";
  /** `braces` is `${A}`, `env` is `${env:A}`, and `shell` is `$A` as well as `${A}`. With `none`, all text is literal. */
  readonly variables: "braces" | "env" | "shell" | "none";
  /** Matches the path of its config, written with forward slashes. */
  readonly path: RegExp;
}

export const HOSTS = {
  claudeCode: { name: "Claude Code", key: "mcpServers", variables: "braces", path: /\/\.(mcp|claude)\.json$/ },
  claudeDesktop: {
    name: "Claude Desktop",
    key: "mcpServers",
    variables: "none",
    path: /\/claude_desktop_config\.json$/,
  },
  cursor: { name: "Cursor", key: "mcpServers", variables: "env", path: /\/\.cursor\/mcp\.json$/ },
  vsCode: { name: "VS Code", key: "servers", variables: "env", path: /\/(\.vscode|User)\/mcp\.json$/ },
  codex: { name: "Codex", key: "mcp_servers", variables: "none", path: /\.toml$/ },
  gemini: { name: "Gemini CLI", key: "mcpServers", variables: "shell", path: /\/\.gemini\/settings\.json$/ },
  windsurf: { name: "Windsurf", key: "mcpServers", variables: "env", path: /\/mcp_config\.json$/ },
  zed: { name: "Zed", key: "context_servers", variables: "none", path: /\/\.?zed\/settings\.json$/i },
} as const satisfies Record<string, Host>;

/** For a file whose path and keys name no host. */
export const ANY_HOST: Host = { name: "your host", key: "mcpServers", variables: "braces", path: /$/ };

/** The host of a file, by its path or else by the key that it has. */
export function hostOf(file: string, keys: readonly string[]): Host {
  const path = file.replaceAll("\\", "/");
  const hosts: Host[] = Object.values(HOSTS);
  const byKey = keys.includes(ANY_HOST.key) ? ANY_HOST : hosts.find(({ key }) => keys.includes(key));
  const byPath = hosts.find((host) => host.path.test(path));
  return byPath && (!byKey || keys.includes(byPath.key)) ? byPath : (byKey ?? ANY_HOST);
}
