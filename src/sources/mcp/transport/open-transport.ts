import type { Server } from "../server.js";
import { SseTransport } from "./sse-transport.js";
import { StdioTransport } from "./stdio-transport.js";
import { StreamableTransport } from "./streamable-transport.js";
import type { Receiver, Transport } from "./transport.js";

/** `sse` is for a URL that turned out not to speak Streamable HTTP. */
export type Way = "configured" | "sse";

export function openTransport(server: Server, way: Way, receiver: Receiver, mayQuote: () => boolean): Transport {
  const { transport } = server.settings;
  if (transport.kind === "stdio") return new StdioTransport(transport, server, receiver, mayQuote);
  if (transport.kind === "sse" || way === "sse") return new SseTransport(transport, server, receiver);
  return new StreamableTransport(transport, server, receiver);
}
