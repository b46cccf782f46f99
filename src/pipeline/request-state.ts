import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { digestOf } from "../core/digest.js";
import type { Json } from "../core/json.js";
import type { Store } from "../store/store.js";
import type { CheckedCall } from "./context.js";

/** What our `requestState` points to. The store, not the state, knows whether that has been used. */
export type Pointer =
  | { readonly approval: string }
  | { readonly call: string; readonly round: number; readonly time: number; readonly serverState?: string };

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const keys = new WeakMap<Store, Buffer>();

/** Seals a pointer so that it opens only for the same user, tool, definition and arguments, in any process. */
export async function sealState(call: CheckedCall, pointer: Pointer): Promise<string> {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, await keyOf(call.parts.store), nonce).setAAD(bindingOf(call));
  const sealed = Buffer.concat([cipher.update(JSON.stringify(pointer)), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString("base64url");
}

export async function openState(call: CheckedCall, state: Json): Promise<Pointer | undefined> {
  if (typeof state !== "string") return undefined;
  const bytes = Buffer.from(state, "base64url");
  // Decoding forgives stray characters, and an altered state must never pass.
  if (bytes.toString("base64url") !== state) return undefined;
  const key = await keyOf(call.parts.store);
  try {
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(bindingOf(call)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const opened = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
    return JSON.parse(opened.toString());
  } catch {
    return undefined;
  }
}

function bindingOf({ kind, request: { user }, tool, args }: CheckedCall): Buffer {
  return Buffer.from(digestOf([kind, user.id, user.tenant ?? null, tool.id, tool.digest, args]));
}

async function keyOf(store: Store): Promise<Buffer> {
  const known = keys.get(store);
  if (known) return known;
  // Of processes that race to make the key, one wins and all read its key back.
  await store.documents.put({ kind: "key", key: "request-state", value: randomBytes(32).toString("base64") }, 0);
  const key = Buffer.from(String((await store.documents.get("key", "request-state"))?.value), "base64");
  keys.set(store, key);
  return key;
}
