import type { IncomingMessage } from "node:http";
import type { Accepted } from "./responder.js";

const BOTH: Accepted = { json: true, stream: true };
const JSON_TYPE = /^application\/json\s*(;|$)/i;

export function isJson({ headers }: IncomingMessage): boolean {
  return JSON_TYPE.test(headers["content-type"] ?? "");
}

export function acceptedBy({ headers: { accept } }: IncomingMessage): Accepted {
  if (accept === "application/json, text/event-stream" || !accept || accept.includes("*/*")) return BOTH;
  return { json: /application\/(json|\*)/i.test(accept), stream: /text\/(event-stream|\*)/i.test(accept) };
}

/** Gives the body's text, or undefined as soon as it is known to be over `maxBytes`; the rest is then thrown away. */
export function readBody(request: IncomingMessage, maxBytes: number, done: (text: string | undefined) => void): void {
  if (Number(request.headers["content-length"]) > maxBytes) {
    done(undefined);
    return;
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  request.on("data", (chunk: Buffer) => {
    if (bytes > maxBytes) return;
    bytes += chunk.length;
    chunks.push(chunk);
    if (bytes <= maxBytes) return;
    chunks.length = 0;
    done(undefined);
  });
  request.on("end", () => {
    if (bytes > maxBytes) return;
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
    // A call may be open for an hour, and these listeners live as long.
    chunks.length = 0;
    done(body.toString().trim());
  });
}
