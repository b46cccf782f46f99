import { type IncomingMessage, request as requestPlain } from "node:http";
import { request as requestSecure } from "node:https";
import type { Work } from "../work.js";

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
}

/** Sends one request. A write gets a new connection: a kept one that has gone stale would make its outcome unknown. */
export function exchange(
  { method, url, headers, body }: HttpRequest,
  reads: boolean,
  work: Work,
): Promise<IncomingMessage> {
  const isSecure = url.protocol === "https:";
  return new Promise((resolve, reject) => {
    const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
    const options = {
      method,
      headers: { ...headers, ...length },
      signal: work.signal,
      agent: reads ? undefined : false,
    };
    const request = (isSecure ? requestSecure : requestPlain)(url, options, resolve).on("error", reject);
    const connected = (): void => {
      work.sent = true;
    };
    request.on("socket", (socket) => {
      if (request.reusedSocket) connected();
      else socket.once(isSecure ? "secureConnect" : "connect", connected);
    });
    request.end(body);
  });
}
