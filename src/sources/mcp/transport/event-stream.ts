import type { IncomingMessage } from "node:http";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { EnvelopeScanner, envelopeOf } from "../../../wire/envelope.js";
import { type Invalid, oversized } from "../../../wire/message.js";

const NEWLINE = 0x0a;
const FIELD_BYTES = "data: \r".length;

/** Where a stream has got to, for resuming it. */
export interface StreamCursor {
  lastEventId?: string;
  retryMs?: number;
}

export interface StreamListener {
  event(type: string, data: string): void;
  /** An event past the limit was skipped. The next is read as usual. */
  oversized(message: Invalid): void;
}

/** Reads server-sent events until the response ends or breaks. */
export function readEvents(
  response: IncomingMessage,
  maxBytes: number,
  cursor: StreamCursor,
  listener: StreamListener,
): Promise<void> {
  const decoder = new StringDecoder();
  const parser = createParser({
    // The guard below stops a long line first. This stops an event of countless short ones.
    maxBufferSize: 2 * maxBytes + 2 ** 20,
    onError: ({ type }) => type === "max-buffer-size-exceeded" && response.destroy(),
    onRetry: (ms) => (cursor.retryMs = ms),
    onEvent({ id, event = "message", data }) {
      if (id !== undefined) cursor.lastEventId = id;
      if (Buffer.byteLength(data) > maxBytes) listener.oversized(oversized(envelopeOf(data), maxBytes));
      else if (data !== "") listener.event(event, data);
    },
  });
  let line: Buffer[] = [];
  let lineBytes = 0;
  let skipping: EnvelopeScanner | undefined;

  function skip(chunk: Buffer, scanner: EnvelopeScanner): void {
    const end = chunk.indexOf(NEWLINE);
    scanner.push(end === -1 ? chunk : chunk.subarray(0, end));
    if (end === -1) return;
    skipping = undefined;
    listener.oversized(oversized(scanner.envelope(), maxBytes));
    feed(chunk.subarray(end));
  }

  function feed(chunk: Buffer): void {
    parser.feed(decoder.write(chunk));
    const start = chunk.lastIndexOf(NEWLINE) + 1;
    if (start > 0) [line, lineBytes] = [[], 0];
    line.push(chunk.subarray(start));
    lineBytes += chunk.length - start;
    if (lineBytes <= maxBytes + FIELD_BYTES) return;
    parser.reset();
    decoder.end();
    const begun = Buffer.concat(line);
    line = [];
    skipping = new EnvelopeScanner();
    skipping.push(begun.subarray(begun.indexOf(":") + 1));
  }

  response.on("data", (chunk: Buffer) => response.destroyed || (skipping ? skip(chunk, skipping) : feed(chunk)));
  return new Promise((resolve) => response.once("close", resolve));
}
