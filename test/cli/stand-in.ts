import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { defer } from "../support/cleanup.js";

/** A JSON API on loopback. Where `answer` gives nothing, it answers 404. */
export async function standIn(answer: (request: IncomingMessage, body: string) => object | undefined): Promise<string> {
  const server = createServer(async (request, response) => {
    const value = answer(request, await text(request));
    response
      .writeHead(value ? 200 : 404, { "content-type": "application/json" })
      .end(JSON.stringify(value ?? { error: "Not found" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
