import { parse } from "yaml";
import { codeBlocks } from "./docs.js";

/** A recipe's config from docs/recipes.md, with its one server started from `entry`. */
export function recipe(section: string, entry: { command: string; args: string[] }): object {
  const config = parse(codeBlocks("recipes.md", section)[0].code);
  const [[name, { url, headers, ...guards }]] = Object.entries<Record<string, unknown>>(config.servers);
  return { ...config, servers: { [name]: { ...guards, ...entry } } };
}
