import type { Settings } from "../core/settings.js";

/** The console's address under `http.public_url`, which may name the MCP endpoint or a proxy's path. Ends in `/`. */
export function publicAddress({ http: { publicUrl } }: Settings): string | undefined {
  if (!publicUrl) return undefined;
  const { origin, pathname } = new URL(publicUrl);
  return `${origin}${pathname.replace(/(\/mcp)?\/*$/, "")}/`;
}

/** A listener's address as a browser on this machine can open it. */
export function localAddress(listenerUrl: string): string {
  const url = new URL("/", listenerUrl);
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  return url.href;
}
