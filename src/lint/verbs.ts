const setOf = (...lines: string[]): ReadonlySet<string> => new Set(lines.flatMap((line) => line.split(" ")));

export const READING = setOf(
  "get list read search find fetch lookup look retrieve describe show view browse count inspect",
);

export const DESTROYING = setOf("delete remove drop destroy purge erase wipe truncate kill terminate revoke clear");

/** Verbs that, at the head of a name, mean a change outside the conversation. */
export const CHANGING = setOf(
  ...DESTROYING,
  "create add insert update upsert edit modify patch put set write save store append move rename replace reset",
  "send post publish submit upload push merge deploy install uninstall pay refund transfer buy purchase cancel",
  "approve reject assign grant invite enable disable archive dismiss mark",
);

const OTHERS = setOf(
  "accept acknowledge activate adjust aggregate analyse analyze annotate answer apply ask assert assess attach audit",
  "authenticate authorize begin block book build calculate call capture change charge check checkout choose classify",
  "clean click clone close collect combine comment commit compare compile complete compose compress compute configure",
  "confirm connect convert copy crawl deactivate debug decode decrypt define detach detect diff disconnect discover",
  "display do download draft drag draw dump echo edit email embed encode encrypt end enter escalate estimate evaluate",
  "execute expand expect explain explore export extract fill filter finish fix flag follow force forecast forget fork",
  "format forward generate geocode give go handle hide hover identify import index init initialize interact invoke",
  "issue join label launch leave link lint load locate lock log login logout make manage map match measure migrate",
  "monitor navigate notify open optimize order parse pause pick pin ping place plan play poll populate predict",
  "prepare press preview print process pull query queue rank rate react recall recommend record redo refresh register",
  "release reload remember render reopen reorder reply report reprioritize request research reserve resize resolve",
  "respond restart restore resume retry return revert review rollback rotate run scan schedule scrape screenshot",
  "scroll select share sign simulate solve sort speak split star start stop subscribe suggest sum summarise summarize",
  "switch sync tag take tell test think toggle trace track transcribe transform translate trigger turn type undo",
  "use validate verify visit visualize vote wait watch withdraw",
);

export function isVerb(word: string): boolean {
  const known = (verb: string): boolean => READING.has(verb) || CHANGING.has(verb) || OTHERS.has(verb);
  return known(word) || (/^(un|re)/.test(word) && known(word.slice(2)));
}

/**
 * The verb that says what a tool does: the first in its name, since a later one is usually a noun, as in `get_post`.
 * A name that ends in a reading verb, as `post_search` does, is taken to read.
 */
export function leadingVerb(words: readonly string[]): string | undefined {
  const first = words.find(isVerb);
  const last = words.at(-1) ?? "";
  const isAlsoNoun = first !== undefined && /^(post|store|refund|transfer|purchase|archive|patch|merge)$/.test(first);
  return isAlsoNoun && READING.has(last) ? last : first;
}
