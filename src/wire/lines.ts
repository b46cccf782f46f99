import { EnvelopeScanner } from "./envelope.js";
import { type Invalid, oversized } from "./message.js";

export interface LineListener {
  /** Never blank, and with no white space or byte-order mark around it. */
  line(text: string): void;
  /** A line past the limit was skipped. The next is read as usual. */
  oversized(message: Invalid): void;
}

const NEWLINE = 0x0a;

/** Cuts bytes into lines in linear time. A line is decoded whole, so a character may be split between chunks. */
export class LineReader {
  private pieces: Buffer[] = [];
  private bytes = 0;
  private skipping: EnvelopeScanner | undefined;

  /** `maxBytes` may be changed between chunks. */
  constructor(
    public maxBytes: number,
    private readonly listener: LineListener,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      if (this.bytes === 0 && end - start <= this.maxBytes) this.emit(chunk.toString("utf8", start, end));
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
    const { pieces, skipping } = this;
    this.pieces = [];
    this.bytes = 0;
    this.skipping = undefined;
    if (skipping) this.listener.oversized(oversized(skipping.envelope(), this.maxBytes));
    else this.emit(Buffer.concat(pieces).toString());
  }

  private keep(piece: Buffer): void {
    this.bytes += piece.length;
    this.pieces.push(piece);
    if (!this.skipping && this.bytes <= this.maxBytes) return;
    this.skipping ??= new EnvelopeScanner();
    for (const kept of this.pieces) this.skipping.push(kept);
    this.pieces = [];
  }

  private emit(line: string): void {
    const text = line.trim();
    if (text !== "") this.listener.line(text);
  }
}
