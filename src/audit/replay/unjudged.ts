import type { Charge } from "../../core/decision.js";
import { decide } from "../../policy/decide.js";
import type { RecordedCall } from "../../store/record.js";
import type { Configs } from "./configs.js";

/** What a call that ran, and cannot be judged, takes from those limits whose amount the record does show. */
export function countableCharges(call: RecordedCall, configs: Configs): Charge[] {
  const tool = configs.bareTool(call.tool, "write");
  const { args, lookup, seen, time } = call;
  const user = configs.userOf(call) ?? call.user;
  const scope = { user, now: time, folder: configs.against.folder, tool, args, lookup, seen };
  return tool.card.limits.flatMap((limit) => {
    const card = { ...tool.card, rules: [], sends: false, limits: [limit] };
    return decide({ ...tool, card }, scope).charges;
  });
}
