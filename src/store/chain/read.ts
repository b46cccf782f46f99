import { setImmediate as nextTurn } from "node:timers/promises";
import { stringifyJson } from "../../core/json.js";
import { coversTool } from "../../core/pattern.js";
import { all, type Database, one, type Statement, sql, type Work } from "../engine/database.js";
import { isCall, type RecordedAct, type RecordedCall, type RecordFilter } from "../record.js";
import { bodyOf, type Entry } from "./entries.js";
import { storyOf } from "./story.js";

const PAGE = 200;
const pageOf = (beyond: "<" | ">", order: "asc" | "desc"): Statement =>
  sql(`
    select first.seq as place, e.*
    from (
      select seq, id from entries where seq ${beyond} ? and type in ('open', 'call', 'act')
      order by seq ${order} limit ${PAGE}
    ) first join entries e on e.id = first.id`);
const FORWARDS = pageOf(">", "asc");
const BACKWARDS = pageOf("<", "desc");
const PLACE_OF = sql("select min(seq) as seq from entries where id = ?");

type Item = RecordedCall | RecordedAct;

export async function* readRecord(database: Database, filter: RecordFilter): AsyncGenerator<Item> {
  const { after, newestFirst = false } = filter;
  let from: number | null | undefined = newestFirst ? Number.MAX_SAFE_INTEGER : 0;
  if (after !== undefined) from = (await database.read(() => one<{ seq: number | null }>(PLACE_OF, after)))?.seq;
  while (typeof from === "number") {
    const start: number = from;
    const page = await database.read(() => readPage(start, newestFirst));
    for (const { item } of page) if (item && passes(item, filter)) yield item;
    from = page.at(-1)?.place;
    // SQLite answers at once, so a long search would otherwise keep calls waiting.
    await nextTurn();
  }
}

function* readPage(from: number, newestFirst: boolean): Work<{ place: number; item?: Item }[]> {
  const rows = yield* all<Entry & { place: number }>(newestFirst ? BACKWARDS : FORWARDS, from);
  const places = new Map<number, Entry[]>();
  for (const row of rows.sort((a, b) => a.seq - b.seq)) {
    const entries = places.get(row.place);
    if (entries) entries.push(row);
    else places.set(row.place, [row]);
  }
  return [...places]
    .map(([place, entries]) => ({ place, item: entries[0]?.seq === place ? itemOf(entries) : undefined }))
    .sort((a, b) => (newestFirst ? b.place - a.place : a.place - b.place));
}

function itemOf(entries: readonly Entry[]): Item | undefined {
  const [first] = entries;
  return first?.type === "act" ? { id: first.id, ...bodyOf<"act">(first) } : storyOf(entries)?.call;
}

function passes(item: Item, filter: RecordFilter): boolean {
  const { kinds = ["tool"], user, tool, status, code, parent, since = -Infinity, until = Infinity, text } = filter;
  const call = isCall(item) ? item : undefined;
  const who = isCall(item) ? item.user.id : item.actor?.id;
  return (
    kinds.includes(call?.kind ?? "act") &&
    item.time >= since &&
    item.time <= until &&
    (user === undefined || who === user) &&
    (tool === undefined || (call !== undefined && coversTool(tool, call.tool))) &&
    (status === undefined || call?.status === status) &&
    (code === undefined || call?.code === code) &&
    (parent === undefined || call?.parent === parent) &&
    (text === undefined || mentions(item, who, text.toLowerCase()))
  );
}

function mentions(item: Item, who: string | undefined, text: string): boolean {
  const [name, values] = isCall(item) ? [item.tool, item.args] : [item.kind, item.details];
  const json = stringifyJson(values).toLowerCase();
  const asInJson = JSON.stringify(text).slice(1, -1);
  return `${name}\n${who ?? ""}`.toLowerCase().includes(text) || json.includes(text) || json.includes(asInJson);
}
