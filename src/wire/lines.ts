import { Gathering } from "./gathering.js";
import type { Invalid } from "./message.js";

export interface LineListener {
  /** Never blank, and with no white space or byte-order mark around it. */
  line(text: string): void;
  /** A line past the limit was skipped. The next is read as usual. */
  oversized(message: Invalid): void;
}

const NEWLINE = 0x0a;

/** Cuts bytes into lines in linear time. */
export class LineReader {
  private begun: Gathering | undefined;

  /** `maxBytes` may be changed between chunks. */
  constructor(
    public maxBytes: number,
    private readonly listener: LineListener,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      if (!this.begun && end - start <= this.maxBytes) this.emit(chunk.toString("utf8", start, end));
      else {
        this.keep(chunk.subarray(start, end));
        this.end();
      }
      start = end + 1;
    }
    if (start < chunk.length) this.keep(chunk.subarray(start));
  }

  /** Ends the line under way, as the end of input does. */
  end(): void {
    const line = this.begun?.finish() ?? "";
    this.begun = undefined;
    if (typeof line === "string") this.emit(line);
    else this.listener.oversized(line);
  }

  private keep(piece: Buffer): void {
    this.begun ??= new Gathering(this.maxBytes);
    this.begun.add(piece);
  }

  private emit(line: string): void {
    const text = line.trim();
    if (text !== "") this.listener.line(text);
  }
}
