import type { CatalogRule } from "../rule.js";
import { hasType, type Subject } from "../subject.js";
import { leadingVerb, READING } from "../verbs.js";
import { quoted } from "../wording.js";

const PRIVATE =
  /\b(files?|e?mails?|inbox|messages?|contacts?|calendar|customers?|invoices?|patients?|employees?|secrets?|credentials?|database|sql|notes?|memory|memories)\b/;
const OUTSIDE =
  /\b(web|webpage|website|urls?|html|e?mails?|inbox|comments?|reviews?|issues?|support tickets?|tweets?|news)\b/;
const MESSAGE = /\b(e?mail|message|sms|comment|reply|tweet|post|gist|issue|webhook|pull request)\b/;
const SENDING = /^(send|post|publish|share|forward|reply|email|notify|upload)$/;
const VISITING = /^(fetch|navigate|browse|crawl|scrape|visit|download|request|get|post|put|open|read|extract)$/;

const verbOf = ({ words }: Subject): string => leadingVerb(words) ?? "";
const nameOf = ({ words }: Subject): string => words.join(" ");
const reads = (tool: Subject): boolean => READING.has(verbOf(tool)) || verbOf(tool) === "query";

/** A tool that goes to any address both brings text in and carries data out, in the address itself. */
function visitsAnyUrl(tool: Subject): boolean {
  const takesUrl = tool.parameters.some((one) => /^(\w+_)?url$/.test(one.key) && hasType(one, "string"));
  return takesUrl && VISITING.test(verbOf(tool));
}

function readsPrivate(tool: Subject): boolean {
  return Boolean(tool.card?.returns.private) || (reads(tool) && PRIVATE.test(nameOf(tool)) && !visitsAnyUrl(tool));
}

function readsOutside(tool: Subject): boolean {
  return Boolean(tool.card?.returns.untrusted) || visitsAnyUrl(tool) || (reads(tool) && OUTSIDE.test(nameOf(tool)));
}

function sends(tool: Subject): boolean {
  if (tool.card?.sends || visitsAnyUrl(tool)) return true;
  const verb = verbOf(tool);
  if (reads(tool) || tool.words.includes("draft")) return verb === "publish" || verb === "send";
  return SENDING.test(verb) || (/^(create|add)$/.test(verb) && MESSAGE.test(nameOf(tool)));
}

export const LEAK_PATH_RULE: CatalogRule = {
  id: "leak-path",
  severity: "warning",
  summary: "The catalog combines private data, outside text and a way to send, so planted text could make data leave.",
  fix: `Mark the cards with "returns.private", "returns.untrusted" and "sends", and the gateway asks before data can leave.`,
  *checkAll(tools) {
    const [privates, outsides] = [tools.filter(readsPrivate), tools.filter(readsOutside)];
    if (privates.length === 0 || outsides.length === 0) return;
    const unmarkedPrivate = privates.find(({ card }) => !card?.returns.private);
    const unmarkedOutside = outsides.find(({ card }) => !card?.returns.untrusted);
    const alwaysAsks = ({ risk, card }: Subject): boolean =>
      (risk === "approval" || risk === "restricted") && card?.approval.rememberMs === undefined;
    const asksInTime = ({ card }: Subject): boolean => Boolean(card?.sends) && !unmarkedPrivate && !unmarkedOutside;
    const sender = tools.find((tool) => sends(tool) && !alwaysAsks(tool) && !asksInTime(tool));
    if (!sender) return;
    const [own, outside, way] = [unmarkedPrivate ?? privates[0], unmarkedOutside ?? outsides[0], sender].map((tool) =>
      quoted(tool?.name ?? ""),
    );
    yield {
      message: `${own} may read private data, ${outside} may bring in outside text, and ${way} can send unasked.`,
    };
  },
};
