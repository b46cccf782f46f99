import { EnvelopeScanner } from "./envelope.js";
import { type Invalid, oversized } from "./message.js";

/** Each piece costs an object and holds on to its chunk, so this many are joined. */
const PIECES_TO_A_BLOCK = 1024;

/** One message as it arrives in pieces. Past the limit, only its envelope is kept. */
export class Gathering {
  private pieces: Buffer[] = [];
  private blocks = 0;
  private bytes = 0;
  private skipping: EnvelopeScanner | undefined;

  constructor(private readonly maxBytes: number) {}

  add(piece: Buffer): void {
    this.bytes += piece.length;
    this.pieces.push(piece);
    if (this.bytes > this.maxBytes) {
      this.skipping ??= new EnvelopeScanner();
      for (const kept of this.pieces.splice(0)) this.skipping.push(kept);
    } else if (this.pieces.length - this.blocks === PIECES_TO_A_BLOCK) {
      this.pieces.push(Buffer.concat(this.pieces.splice(this.blocks++)));
    }
  }

  /** Decoded whole, so a character may be split between pieces. */
  finish(): string | Invalid {
    if (this.skipping) return oversized(this.skipping.envelope(), this.maxBytes);
    return (this.pieces.length === 1 ? (this.pieces[0] as Buffer) : Buffer.concat(this.pieces)).toString();
  }
}
