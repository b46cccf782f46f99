import { type ExactNumber, type Json, parseJson } from "../core/json.js";

/** What can be told of a message that is too large or too deep to parse, so that its request alone fails. */
export interface Envelope {
  readonly id?: string | number | ExactNumber;
  /** It has a `result` or an `error` and no `method`. Such a message is never answered. */
  readonly isResponse: boolean;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const NESTED = [...Buffer.from("true")];
const OUTLINE_BYTES = 4096;

/** Reads a message in pieces and keeps only its top level, with `true` for each nested value. Memory stays constant. */
export class EnvelopeScanner {
  private readonly outline: number[] = [];
  private depth = 0;
  private inString = false;
  private escaped = false;

  push(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length && this.outline.length < OUTLINE_BYTES; at++) {
      const byte = bytes[at] as number;
      const depthBefore = this.depth;
      if (this.escaped) this.escaped = false;
      else if (byte === QUOTE) this.inString = !this.inString;
      else if (this.inString) this.escaped = byte === BACKSLASH;
      else if (byte === 0x7b || byte === 0x5b) this.depth++;
      else if (byte === 0x7d || byte === 0x5d) this.depth--;
      if (depthBefore > 1) continue;
      if (this.depth > 1) this.outline.push(...NESTED);
      else this.outline.push(byte);
    }
  }

  envelope(): Envelope {
    try {
      const top = parseJson(Buffer.from(this.outline).toString()) as Record<string, Json | undefined>;
      const id = top.id === null || typeof top.id === "boolean" ? undefined : (top.id as Envelope["id"]);
      return { id, isResponse: top.method === undefined && (top.result !== undefined || top.error !== undefined) };
    } catch {
      return { isResponse: false };
    }
  }
}

export function envelopeOf(text: string): Envelope {
  const scanner = new EnvelopeScanner();
  scanner.push(Buffer.from(text));
  return scanner.envelope();
}
