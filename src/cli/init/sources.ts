import { findHostConfigs } from "../../config/hosts/find.js";
import { type HostConfig, readHostConfig } from "../../config/hosts/read.js";
import { absolutePath } from "../../core/absolute-path.js";
import { ConfigError } from "../../core/errors.js";
import type { Log } from "../../core/log.js";

/** The hosts' configs that have servers. A fault in a file that was named is an error, and in one that was found a warning. */
export function hostConfigs(named: readonly string[] | undefined, log: Log): HostConfig[] {
  const project = process.cwd();
  if (named) return named.map((file) => namedConfig(absolutePath(project, file), project));
  return findHostConfigs([project]).flatMap((file) => {
    try {
      const config = readHostConfig(file, project);
      return config.servers.length + config.skipped.length > 0 ? [config] : [];
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      log.warn(`${error.message} Its servers are left out.`);
      return [];
    }
  });
}

function namedConfig(file: string, project: string): HostConfig {
  const config = readHostConfig(file, project);
  if (config.servers.length > 0) return config;
  const where = "mcpServers, servers, context_servers or [mcp_servers.NAME]";
  throw new ConfigError([...config.skipped, `${file} has no server to import under ${where}.`].join("\n"));
}
