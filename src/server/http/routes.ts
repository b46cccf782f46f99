import type { RequestListener, ServerResponse } from "node:http";
import { messageOf } from "../../core/errors.js";
import type { Service } from "../../gateway/service.js";
import { METADATA_PATH } from "./protected-resource.js";

export const OWN_PATHS = [
  "/mcp",
  "/mcp/",
  METADATA_PATH,
  `${METADATA_PATH}/mcp`,
  "/metrics",
  "/healthz",
  "/readyz",
] as const;

/** `rest` gets every path that is not the listener's own. */
export function routes(
  service: Service,
  { mcp, metrics }: Record<"mcp" | "metrics", RequestListener>,
  rest?: RequestListener,
): RequestListener {
  const apart: Partial<Record<(typeof OWN_PATHS)[number], RequestListener>> = {
    "/metrics": metrics,
    "/healthz": (_request, response) => sendText(response, 200, "ok"),
    "/readyz": (_request, response) => void sendReadiness(service, response),
  };
  const table = new Map<string, RequestListener>(OWN_PATHS.map((path) => [path, apart[path] ?? mcp]));
  return (request, response) => {
    const url = request.url ?? "";
    const route = table.get(url) ?? table.get(url.replace(/\?.*/, "")) ?? rest;
    if (route) route(request, response);
    else sendText(response, 404, "Not found. MCP is served at /mcp.");
  };
}

/** Anyone may ask, so the cause goes to the log and not into the answer. */
async function sendReadiness(service: Service, response: ServerResponse): Promise<void> {
  const cause = await service.unready().catch(messageOf);
  if (cause === undefined) return sendText(response, 200, "ready");
  service.log.warn(`Not ready: ${cause}`);
  sendText(response, 503, "not ready");
}

function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" });
  response.end(`${text}\n`);
}
