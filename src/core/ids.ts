import { randomBytes } from "node:crypto";

const processPart = randomBytes(5).toString("hex");
let counter = 0;

/** A call's id: unique across processes and rising with time, so that indexes on it only append. Not a secret. */
export function newCallId(): string {
  counter = (counter + 1) % 36 ** 4;
  return `c_${Date.now().toString(36)}${counter.toString(36).padStart(4, "0")}${processPart}`;
}

/** An id that cannot be guessed, such as `a_…` for an approval. */
export function newRandomId(prefix: string): string {
  return `${prefix}_${randomBytes(10).toString("hex")}`;
}
