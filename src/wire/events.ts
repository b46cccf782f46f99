import { Gathering } from "./gathering.js";
import type { Invalid } from "./message.js";

/** Where a stream has got to, for resuming it. */
export interface StreamCursor {
  lastEventId?: string;
  retryMs?: number;
}

export interface EventListener {
  event(type: string, data: string): void;
  /** An event past the limit was skipped. The next is read as usual. */
  oversized(message: Invalid): void;
}

const LF = 0x0a;
const CR = 0x0d;
const LINE_BREAK = Buffer.of(LF);
const NOTHING: Buffer = Buffer.alloc(0);
const BOM = Buffer.from("\uFEFF");
const DATA_FIELD = /^data:( |(?=.))/s;
const FIELD = /^([^:]*):? ?(.*)$/s;
/** A line of any other field is cut here. Servers accept no longer `Last-Event-ID`. */
const FIELD_BYTES = 16_384;

/**
 * Cuts bytes into server-sent events, as the HTML standard does. A library would have to hold an event whole or give
 * up the stream; here an event past the limit fails its own request alone.
 */
export class EventReader {
  /** The line under way, until it turns out to be data. */
  private line = NOTHING;
  private inData = false;
  private isFirstLine = true;
  private afterCr = false;
  private data: Gathering | undefined;
  private type = "";
  private id: string | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly cursor: StreamCursor,
    private readonly listener: EventListener,
  ) {}

  push(chunk: Buffer): void {
    const next = (byte: number, from: number): number => {
      const at = chunk.indexOf(byte, from);
      return at === -1 ? chunk.length : at;
    };
    for (let start = 0, lf = -1, cr = -1; start < chunk.length; ) {
      if (lf < start) lf = next(LF, start);
      if (cr < start) cr = next(CR, start);
      const end = Math.min(lf, cr);
      const completesCrLf = this.afterCr && lf === start;
      if (end > start) this.add(chunk.subarray(start, end));
      if (end < chunk.length && !completesCrLf) this.endLine();
      this.afterCr = chunk[end] === CR;
      start = end + 1;
    }
  }

  private add(piece: Buffer): void {
    if (this.inData) this.data?.add(piece);
    else if (this.line.length < FIELD_BYTES) {
      let line = this.line.length === 0 ? piece : Buffer.concat([this.line, piece]);
      if (this.isFirstLine && BOM.equals(line.subarray(0, BOM.length))) {
        this.isFirstLine = false;
        line = line.subarray(BOM.length);
      }
      const field = DATA_FIELD.exec(line.toString("latin1", 0, "data: ".length))?.[0];
      if (field) this.beginData(line.subarray(field.length));
      else this.line = line.subarray(0, FIELD_BYTES);
    }
  }

  private beginData(value: Buffer): void {
    this.inData = true;
    this.data?.add(LINE_BREAK);
    this.data ??= new Gathering(this.maxBytes);
    this.data.add(value);
  }

  private endLine(): void {
    if (!this.inData) this.takeField(this.line.toString());
    this.line = NOTHING;
    this.inData = this.isFirstLine = false;
  }

  private takeField(line: string): void {
    const [, name, value = ""] = FIELD.exec(line) ?? [];
    if (line === "") this.dispatch();
    else if (name === "data") this.beginData(NOTHING);
    else if (name === "event") this.type = value;
    else if (name === "id" && !value.includes("\0")) this.id = value;
    else if (name === "retry" && /^\d+$/.test(value)) this.cursor.retryMs = Number(value);
  }

  private dispatch(): void {
    const data = this.data?.finish() ?? "";
    const type = this.type || "message";
    this.data = undefined;
    this.type = "";
    if (this.id !== undefined) this.cursor.lastEventId = this.id;
    if (typeof data !== "string") this.listener.oversized(data);
    else if (data !== "") this.listener.event(type, data);
  }
}
