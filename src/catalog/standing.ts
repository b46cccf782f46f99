import type { Definition, Offer } from "../core/tool.js";
import type { Mask } from "../policy/secrets.js";
import { byName, masked, sameDefinition } from "./definitions.js";
import type { LockEntry, LockedServer } from "./lock-file.js";

/** How one tool or prompt stands with the lock file. */
export interface Standing {
  readonly state: "accepted" | "new" | "changed" | "removed";
  /** The server's, or the lock file's where the server has none or has not been heard from. */
  readonly definition: Definition;
  readonly locked?: LockEntry;
}

export interface ServerStanding {
  readonly tools: readonly Standing[];
  readonly prompts: readonly Standing[];
  readonly instructions: { readonly state: Standing["state"]; readonly text?: string };
}

const known = new WeakMap<Offer, { locked?: LockedServer; mask: Mask; standing: ServerStanding }>();

/** Without `locked` there is no lock file, and all is accepted. Without `offer`, the lock file speaks for the server. */
export function standingOf(offer: Offer | undefined, locked: LockedServer | undefined, mask: Mask): ServerStanding {
  const earlier = offer && known.get(offer);
  if (earlier && earlier.locked === locked && earlier.mask === mask) return earlier.standing;
  const standing = {
    tools: compare(offer?.tools, locked?.tools, mask),
    prompts: compare(offer?.prompts, locked?.prompts, mask),
    instructions: compareInstructions(offer, locked, mask),
  };
  if (offer) known.set(offer, { locked, mask, standing });
  return standing;
}

/** In the lock file's order, then the server's, so that a list does not change when the server comes up. */
function compare(
  offered: readonly Definition[] | undefined,
  entries: readonly LockEntry[] | undefined,
  mask: Mask,
): Standing[] {
  const live = offered && byName(offered);
  const standings = new Map<string, Standing>();
  for (const locked of entries ?? []) {
    const { name } = locked.definition;
    standings.set(name, judge(live ? live.get(name) : locked.definition, locked, mask));
  }
  for (const [name, definition] of live ?? []) {
    if (!standings.has(name)) standings.set(name, { state: entries ? "new" : "accepted", definition });
  }
  return [...standings.values()];
}

function judge(definition: Definition | undefined, locked: LockEntry, mask: Mask): Standing {
  if (!definition) return { state: "removed", definition: locked.definition, locked };
  if (sameDefinition(definition, locked.definition))
    return { state: "accepted", definition: locked.definition, locked };
  const isSame = sameDefinition(masked(definition, mask), locked.definition);
  return { state: isSame ? "accepted" : "changed", definition, locked };
}

function compareInstructions(
  offer: Offer | undefined,
  locked: LockedServer | undefined,
  mask: Mask,
): ServerStanding["instructions"] {
  const accepted = locked?.instructions || undefined;
  const text = offer ? offer.instructions || undefined : accepted;
  if (!locked || text === accepted) return { state: "accepted", text };
  if (text === undefined) return { state: "removed" };
  if (accepted === undefined) return { state: "new", text };
  return { state: mask(text) === accepted ? "accepted" : "changed", text };
}
