import type { Operation } from "../batch.js";
import type { Bodies } from "../chain/entries.js";
import { sql } from "../engine/database.js";
import { isSwitchedOff } from "../switch-list.js";
import { onStory, UNSUSPEND } from "./end.js";
import type { Ticket } from "./ticket.js";

const SUSPEND = sql("insert into suspensions values (?, ?, ?)");

/** Says whether the call was still running. One that others have ended meanwhile stays ended. */
export function suspending(ticket: Ticket, pause: Bodies["suspend"]): Operation<boolean> {
  ticket.untouched = false;
  return onStory(ticket, (batch, story) => {
    if (story?.runner !== batch.tip.chain) return false;
    batch.tip.append(ticket.call, "suspend", pause);
    batch.write(SUSPEND, ticket.call, pause.round, pause.expires);
    return true;
  });
}

/** `onTaken` hears of the round being taken before the commit, with a number at or before its entry. */
export function resuming(
  ticket: Ticket,
  round: number,
  onTaken: (from: number) => void,
): Operation<"taken" | "disabled" | undefined> {
  const operation = onStory(ticket, (batch, story) => {
    if (story?.suspended?.round !== round || story.suspended.expires <= batch.now) return undefined;
    if (isSwitchedOff(batch.switches, story.call)) return "disabled";
    batch.tip.append(ticket.call, "resume", { round });
    batch.write(UNSUSPEND, ticket.call);
    onTaken(batch.tip.first);
    return "taken";
  });
  return { ...operation, durable: ticket.stakes !== undefined };
}
