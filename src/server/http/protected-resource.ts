// What tells a client where to sign in: RFC 9728's metadata, and RFC 6750's challenges.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Settings } from "../../core/settings.js";
import { turnAway } from "./responder.js";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";

export function asksForMetadata(request: IncomingMessage): boolean {
  return sentUrl(request).startsWith(METADATA_PATH);
}

export function sendMetadata(settings: Settings, request: IncomingMessage, response: ServerResponse): void {
  const { auth } = settings;
  const path = pathOf(request).slice(METADATA_PATH.length).replace(/\/$/, "") || "/mcp";
  if (!auth || !path.startsWith("/")) turnAway(response, 404, "Not found.");
  else if (request.method !== "GET" && request.method !== "HEAD") {
    turnAway(response.setHeader("allow", "GET, HEAD"), 405, "Use GET.");
  } else {
    const metadata = {
      resource: `${baseOf(settings, request)}${path}`,
      resource_name: "Toolcard",
      authorization_servers: [auth.issuer],
      bearer_methods_supported: ["header"],
      scopes_supported: auth.scopes.length > 0 ? auth.scopes : undefined,
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(metadata));
  }
}

const REFUSALS = {
  missing: [401, `Send "Authorization: Bearer TOKEN".`],
  invalid_token: [401, "The bearer token is not accepted."],
  insufficient_scope: [403, "The bearer token lacks a scope. Sign in again."],
} as const;

/** Every token that is not accepted gets the same answer, whatever is wrong with it. */
export function challenge(
  settings: Settings,
  request: IncomingMessage,
  response: ServerResponse,
  fault: keyof typeof REFUSALS,
): void {
  const { auth } = settings;
  const parameters = {
    realm: "toolcard",
    error: fault !== "missing" && fault,
    resource_metadata: auth && `${baseOf(settings, request)}${METADATA_PATH}${pathOf(request).replace(/\/$/, "")}`,
    scope: auth?.scopes.join(" "),
  };
  const written = Object.entries(parameters).flatMap(([name, value]) => (value ? [`${name}="${value}"`] : []));
  const [status, message] = REFUSALS[fault];
  turnAway(response.setHeader("www-authenticate", `Bearer ${written.join(", ")}`), status, message);
}

/** Express cuts the mount point off `url`. */
function sentUrl(request: IncomingMessage & { originalUrl?: string }): string {
  return request.originalUrl ?? request.url ?? "";
}

/** Encoded, so that it can stand between quotes in a header. */
function pathOf(request: IncomingMessage): string {
  const path = sentUrl(request).replace(/\?.*/, "");
  return path.startsWith("/") ? new URL(`http://localhost${path}`).pathname : "/mcp";
}

/** Where the client reached us. `Host` has passed the guard, but does not say whether a proxy took TLS off. */
function baseOf({ http, auth }: Settings, { headers: { host }, socket }: IncomingMessage): string {
  const named = auth?.audience.find((url) => /^https?:/.test(url) && URL.canParse(url) && new URL(url).host === host);
  if (named) return new URL(named).origin;
  if (http.publicUrl) return new URL(http.publicUrl).href.replace(/\/(mcp\/?)?$/, "");
  return `${"encrypted" in socket ? "https" : "http"}://${host}`;
}
