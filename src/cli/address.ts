import { isIPv6 } from "node:net";
import { ConfigError } from "../core/errors.js";

/** Reads `8080`, `localhost:8080` or `[::1]:8080`. */
export function parseAddress(text: string): { readonly host?: string; readonly port: number } {
  const [, ipv6, name, digits] = /^(?:\[([^\]]+)\]:|([\w.-]*):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  const port = Number(digits);
  if (port <= 65_535 && (ipv6 === undefined || isIPv6(ipv6))) return { host: ipv6 ?? (name || undefined), port };
  throw new ConfigError(
    `--http takes [HOST:]PORT with a port from 0 to 65535, such as 8080, localhost:8080 or [::1]:8080; got ${JSON.stringify(text)}.`,
  );
}
