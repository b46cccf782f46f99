import { Client as ClientV2, StreamableHTTPClientTransport as HttpV2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { defer } from "./cleanup.js";
import type { Launch } from "./processes.js";
import { MODERN_VERSION } from "./raw-clients.js";

export { modernParams, RawHttpClient, RawLineClient } from "./raw-clients.js";
export { outcomeOf, textOf } from "./results.js";

/** What `serveHttp()` gives, for HTTP; or `launch("serve")`, for stdio. */
export type Target = { readonly url: string } | Launch;

export interface ClientOptions<Client> {
  /** A bearer token, over HTTP. */
  readonly token?: string;
  readonly capabilities?: object;
  /** Runs before connecting: the place to set request and notification handlers. */
  readonly prepare?: (client: Client) => void;
}

const INFO = { name: "toolcard-tests", version: "1.0.0" };

function httpOptions(token: string | undefined) {
  return { requestInit: { headers: token ? { authorization: `Bearer ${token}` } : undefined } };
}

/** The official SDK's v1 client, which speaks the legacy era. Closed when the test ends. */
export async function connectV1(target: Target, options: ClientOptions<ClientV1> = {}): Promise<ClientV1> {
  const client = new ClientV1(INFO, { capabilities: options.capabilities });
  options.prepare?.(client);
  defer(() => client.close());
  await client.connect(
    "url" in target
      ? new HttpV1(new URL(target.url), httpOptions(options.token))
      : new StdioV1({ ...target, stderr: "ignore" }),
  );
  return client;
}

// The SDK probes its own stdio transport with a second process, and a subclass in place.
class OneProcessStdio extends StdioV2 {}

/** The official SDK's v2 client, held to the modern era unless `era` says otherwise. Closed when the test ends. */
export async function connectV2(
  target: Target,
  options: ClientOptions<ClientV2> & { readonly era?: "legacy" | "modern" } = {},
): Promise<ClientV2> {
  const mode = options.era === "legacy" ? "legacy" : { pin: MODERN_VERSION };
  const client = new ClientV2(INFO, { capabilities: options.capabilities, versionNegotiation: { mode } });
  options.prepare?.(client);
  defer(() => client.close());
  await client.connect(
    "url" in target
      ? new HttpV2(new URL(target.url), httpOptions(options.token))
      : new OneProcessStdio({ ...target, stderr: "ignore" }),
  );
  return client;
}
