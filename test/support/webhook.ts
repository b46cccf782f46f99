import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { defer } from "./cleanup.js";

/** A webhook on loopback that keeps what it is sent. */
export async function receiveWebhooks() {
  const posts: { headers: IncomingHttpHeaders; body: string; event: ReturnType<typeof JSON.parse> }[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    posts.push({ headers: request.headers, body, event: JSON.parse(body) });
    response.end();
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  defer(() => server.close().closeAllConnections());
  const about = (id: string) => posts.filter(({ event }) => event.data.id === id);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`, posts, about };
}
