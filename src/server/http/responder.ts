import type { ServerResponse } from "node:http";
import { RPC } from "../../core/errors.js";
import type { Crowd } from "../../core/passing-through.js";
import { writeResponse } from "../../wire/message.js";
import { failure, LARGE_ANSWER, type Outlet } from "../exchange.js";

/** What a request's `Accept` allows. */
export interface Accepted {
  readonly json: boolean;
  readonly stream: boolean;
}

const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

/** With this much unread on one stream, notifications are dropped. */
const BACKLOG_LIMIT = 4 * 2 ** 20;
/** A client that takes none of a large answer for this long loses its connection, which frees the answer. */
const STALLED_MS = 60_000;

/** One HTTP response: plain JSON if the answer is all there is, and an event stream once anything comes before it. */
export class Responder implements Outlet {
  hasHungUp = false;
  onHangUp: (() => void) | undefined;
  /** Called after each write that leaves much unread. */
  onBacklog: (() => void) | undefined;
  private streaming = false;
  private ended = false;
  private silent = false;
  private readonly leave: () => void;

  /** It is in `open` until it ends, for the keep-alives. */
  constructor(
    private readonly response: ServerResponse,
    private readonly accepted: Accepted,
    open: Crowd<Responder>,
  ) {
    this.leave = open.add(this);
    response.on("close", () => {
      if (this.ended) return;
      this.finish();
      this.hasHungUp = true;
      this.onHangUp?.();
    });
  }

  send(text: string): boolean {
    return this.write(eventOf(text));
  }

  end(answer?: string, status = 200): void {
    if (this.ended) return;
    this.finish();
    const { response, accepted } = this;
    if (response.writableLength + (answer?.length ?? 0) > LARGE_ANSWER) response.setTimeout(STALLED_MS);
    if (this.streaming) response.end(answer && eventOf(answer));
    else if (answer !== undefined && (accepted.json || status !== 200)) sendJson(response, status, answer);
    else if (accepted.stream && status === 200) response.writeHead(200, STREAM_HEADERS).end(answer && eventOf(answer));
    else response.writeHead(status === 200 ? 202 : status).end();
    if (response.writableLength > LARGE_ANSWER) this.onBacklog?.();
  }

  /** Opens the stream with a comment, which clients ignore. */
  keepAlive(): void {
    this.write(":\n\n");
  }

  /** Called at intervals. A response that has been silent for a whole one gets a keep-alive. */
  beat(): void {
    if (this.silent) this.keepAlive();
    else this.silent = true;
  }

  private write(chunk: string): boolean {
    if (this.ended || !this.accepted.stream || this.response.writableLength > BACKLOG_LIMIT) return false;
    if (!this.streaming) this.response.writeHead(200, STREAM_HEADERS);
    this.streaming = true;
    this.silent = false;
    this.response.write(chunk);
    if (this.response.writableLength > LARGE_ANSWER) this.onBacklog?.();
    return true;
  }

  private finish(): void {
    this.ended = true;
    this.leave();
  }
}

export function sendJson(response: ServerResponse, status: number, text: string): void {
  response
    .writeHead(status, ["content-type", "application/json", "content-length", `${Buffer.byteLength(text)}`])
    .end(text);
}

/** Turns a request away before its body has been read as a message. */
export function turnAway(response: ServerResponse, status: number, message: string): void {
  const code = status >= 500 ? RPC.internalError : RPC.invalidRequest;
  sendJson(response, status, writeResponse(undefined, failure(code, message)));
}

function eventOf(text: string): string {
  return `event: message\ndata: ${text}\n\n`;
}
