import { stringify as toToml } from "smol-toml";
import { HOSTS, type Host } from "./known.js";
import type { Secret } from "./secrets.js";
import { reference } from "./variables.js";

export interface GatewayLaunch {
  readonly command: string;
  readonly args: readonly string[];
  /** The variables that the config reads. Some hosts pass on only those that the entry declares. */
  readonly variables: readonly { readonly name: string; readonly optional: boolean }[];
  readonly secrets: readonly Secret[];
}

/** The entry that starts the gateway, as this host writes it. A secret's value is never in it. */
export function entryFor(host: Host, { command, args, variables, secrets }: GatewayLaunch): string {
  const isSecret = (name: string): boolean => secrets.some(({ variable }) => variable === name);
  const passedOn = host === HOSTS.codex ? variables.map(({ name }) => name).filter((name) => !isSecret(name)) : [];
  const env = variables.flatMap(({ name, optional }) => {
    if (isSecret(name)) return [[name, `<${name}>`]];
    if (host.variables === "none") return optional || passedOn.includes(name) ? [] : [[name, `<${name}>`]];
    if (host.variables === "env") return [[name, reference(`env:${name}`)]];
    return [[name, reference(optional && host.variables === "braces" ? `${name}:-` : name)]];
  });
  const toolcard = {
    ...(host === HOSTS.vsCode && { type: "stdio" }),
    command,
    args,
    ...(passedOn.length > 0 && { env_vars: passedOn }),
    ...(env.length > 0 && { env: Object.fromEntries(env) }),
  };
  const list = { [host.key]: { toolcard } };
  return host === HOSTS.codex ? toToml(list).trimEnd() : JSON.stringify(list, null, 2);
}
