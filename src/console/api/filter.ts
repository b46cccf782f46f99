import * as z from "zod";
import { parseDuration } from "../../core/duration.js";
import type { RecordFilter } from "../../store/record.js";
import { STATUSES } from "./shapes.js";

const ISO_TIME = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);
const moment = z.string().refine((text) => parseDuration(text) !== undefined || ISO_TIME.safeParse(text).success, {
  error: "expected a duration back from now, such as 2h, or a time such as 2026-03-01T09:30:00Z",
});
const phrase = z.string().max(500);

/** The parameters that the list and the export share. */
export const FILTER = z
  .strictObject({
    q: phrase,
    user: phrase,
    tool: phrase,
    status: z.enum(STATUSES),
    code: phrase,
    since: moment,
    until: moment,
    all: z.stringbool(),
  })
  .partial();

export function recordFilter(query: z.infer<typeof FILTER>, now: number): RecordFilter {
  const { q, user, tool, status, code, since, until, all } = query;
  const timeOf = (text: string | undefined): number | undefined => {
    if (text === undefined) return undefined;
    const ago = parseDuration(text);
    return ago === undefined ? Date.parse(text) : now - ago;
  };
  const kinds = all ? (["tool", "resource", "prompt", "act"] as const) : (["tool"] as const);
  return { kinds, text: q, user, tool, status, code, since: timeOf(since), until: timeOf(until) };
}
