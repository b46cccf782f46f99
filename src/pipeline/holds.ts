import { messageOf } from "../core/errors.js";
import type { Outcome } from "../core/outcome.js";
import type { Call } from "./context.js";
import type { PlannedLookup } from "./lookups.js";
import { CANCELLED, notRun, Stop } from "./stops.js";

/** Lets go of a call's lookups, given how the call ended. Never rejects. */
export type Release = (outcome: Outcome | undefined) => Promise<void>;

/** Calls that write and share a lookup take turns, so that no rule decides on a fact that another call is changing. */
export async function holdLookups(call: Call, lookups: readonly PlannedLookup[]): Promise<Release | Stop | undefined> {
  if (call.tool.risk === "read") return undefined;
  const keys = [...new Set(lookups.map(({ holdKey }) => holdKey))].filter((key) => !call.held?.includes(key));
  if (keys.length === 0) return undefined;
  const release = await takeTurn(call, keys, "Another call on the same thing is still running");
  if (release instanceof Stop) return release;
  return async (outcome) => {
    if (outcome?.code === "input_required") void untilSettled(call).then(release, release);
    else await release();
  };
}

/** Waits for `keys` as long as the call's `timeout`. Gives the way to let go, which never rejects. */
export async function takeTurn(
  call: Call,
  keys: readonly string[],
  busy: string,
): Promise<(() => Promise<void>) | Stop> {
  const { store, log } = call.parts;
  const { cancellation } = call.request.caller;
  const letGo = await store.hold(keys, call.tool.card.timeoutMs, cancellation);
  if (!letGo) return cancellation.cancelled ? CANCELLED : notRun("timeout", busy);
  return () => letGo().catch((error) => log.error(`Call ${call.id} could not give up its turn: ${messageOf(error)}`));
}

/** The next round may reach another process, so only the record can say when the call is over. */
async function untilSettled({ parts: { store }, id }: Call): Promise<void> {
  for (;;) {
    const status = (await store.record.find(id))?.status;
    if (status !== "pending" && status !== "running") return;
    await store.changed(1000);
  }
}
