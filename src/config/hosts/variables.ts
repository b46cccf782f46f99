import { homedir } from "node:os";
import { basename, sep } from "node:path";
import type { Host } from "./known.js";

const WRITTEN = /\$\{([^{}]*)\}|\$\{|\$([A-Za-z_]\w*)/g;
const OURS = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Text as a config must write it for none of it to be read as a variable. */
export function literal(text: string): string {
  return text.replaceAll("${", () => "$${");
}

export function reference(name: string): string {
  return `\${${name}}`;
}

/** `api-key` as `API_KEY`. */
export function variableName(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]+/g, "_")
    .replace(/^_|_$/g, "")
    .replace(/^(?=\d|$)/, "_")
    .toUpperCase();
}

/** A host's text in Toolcard's spelling. Its folders are filled in, and what it would prompt for becomes a variable. */
export function fromHostText(text: string, host: Host, workspace: string): string {
  if (host.variables === "none") return literal(text);
  const fixed = new Map([
    ["workspaceFolder", workspace],
    ["workspaceRoot", workspace],
    ["workspaceFolderBasename", basename(workspace)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  return text.replace(WRITTEN, (whole, inner: string | undefined, bare: string | undefined) => {
    if (bare !== undefined) return host.variables === "shell" ? reference(bare) : whole;
    if (inner === undefined) return literal(whole);
    const value = fixed.get(inner);
    if (value !== undefined) return literal(value);
    if (/^input:./.test(inner)) return reference(variableName(inner.slice("input:".length)));
    const variable = /^(?:env:)?([A-Za-z_]\w*(?::-.*)?)$/.exec(inner)?.[1];
    return variable === undefined ? literal(whole) : reference(variable);
  });
}

/** The variables that a config's text reads. */
export function variablesIn(text: string): { name: string; fallback?: string }[] {
  return [...text.matchAll(OURS)].flatMap(([, name, fallback]) => (name ? [{ name, fallback }] : []));
}

/** With each variable that has a value or a default filled in. */
export function filledIn(text: string, env: NodeJS.ProcessEnv): string {
  return text.replace(OURS, (whole, name?: string, fallback?: string) =>
    name === undefined ? "${" : env[name] || (fallback ?? env[name] ?? whole),
  );
}
