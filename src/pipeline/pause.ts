import type { Cancellation } from "../core/cancellation.js";
import type { Call } from "./context.js";

const LOOK_AGAIN_MS = 250;

/** Waits until the store may have changed. A cancellation ends it at once, so that closing can still record the call. */
export async function pause({ parts, request }: Call, atMostMs = LOOK_AGAIN_MS, until?: Cancellation): Promise<void> {
  let wake = (): void => {};
  const woken = new Promise<void>((resolve) => {
    wake = resolve;
  });
  const removers = [request.caller.cancellation.onCancel(wake), until?.onCancel(wake)];
  try {
    await Promise.race([woken, parts.store.changed(Math.min(atMostMs, LOOK_AGAIN_MS))]);
  } finally {
    for (const remove of removers) remove?.();
  }
}
