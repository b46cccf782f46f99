import type { IncomingMessage } from "node:http";
import { type EventListener, EventReader, type StreamCursor } from "../../../wire/events.js";
import { readInTurns } from "./read-in-turns.js";

/** Reads server-sent events until the response ends or breaks. */
export function readEvents(
  response: IncomingMessage,
  maxBytes: number,
  cursor: StreamCursor,
  listener: EventListener,
): Promise<void> {
  const reader = new EventReader(maxBytes, cursor, listener);
  readInTurns(response, (chunk) => response.destroyed || reader.push(chunk));
  return new Promise((resolve) => response.once("close", resolve));
}
