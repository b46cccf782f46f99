import type { Readable } from "node:stream";

const TURN_MS = 5;
const SLICE_BYTES = 16_384;

/** Reads a server's output, and lets all else run after each few milliseconds of it. A flood then slows only itself. */
export function readInTurns(stream: Readable, take: (chunk: Buffer) => void): void {
  let spentMs = 0;
  stream.on("data", (chunk: Buffer) => {
    const startedAt = performance.now() - spentMs;
    for (let at = 0; at < chunk.length; ) {
      take(chunk.subarray(at, at + SLICE_BYTES));
      at += SLICE_BYTES;
      spentMs = performance.now() - startedAt;
      if (spentMs < TURN_MS) continue;
      spentMs = 0;
      stream.pause();
      if (at < chunk.length) stream.unshift(chunk.subarray(at));
      setImmediate(() => stream.resume());
      return;
    }
  });
}
