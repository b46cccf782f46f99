import { formatDuration } from "../core/duration.js";
import type { Approval } from "../store/store.js";
import { printFields } from "./output.js";
import { isoTime, printValue, reasonFields } from "./wording.js";

/** All that an approver needs, with the real arguments in full below the card's summary. */
export function printApproval({ id, state, user, tool, show, reasons, by, expires, args }: Approval): void {
  const left = formatDuration(Math.max(expires - Date.now(), 1000));
  printFields([
    ["approval", { text: id, style: "bold" }],
    ["caller", user.tenant === undefined ? user.id : `${user.id} of ${user.tenant}`],
    ["tool", `${tool.id} (${tool.risk})`],
    ["summary", show],
    ...reasonFields("why", reasons),
    ...by.map((expression) => ["approver", expression] as const),
    ["expires", state === "rejected" ? undefined : `${isoTime(expires)} (in ${left})`],
  ]);
  printValue("arguments", args);
}
