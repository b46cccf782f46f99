import { cardFor } from "../../catalog/merge-cards.js";
import { type JsonObject, stringifyJson } from "../../core/json.js";
import type { Settings } from "../../core/settings.js";
import { visibleLine } from "../../core/visible-text.js";
import { omitPaths } from "../../policy/paths.js";
import type { Approval } from "../../store/store.js";

const MAX_QUOTED_CHARS = 1500;
const WORD_JOINER = "\u2060";

/** The body that announces a waiting approval. What `log.omit` keeps out of the record stays out of chat too. */
export function approvalEvent(approval: Approval, settings: Settings): JsonObject {
  const { id, call, user, tool, show, by, reasons } = approval;
  const args = omitPaths(approval.args, cardFor(tool.id, settings).log.omit);
  const expires = new Date(approval.expires).toISOString();
  const lines = [
    `${quote(user.id)} needs a yes to call ${quote(tool.id)}.`,
    show && quote(show),
    `Arguments: ${quote(stringifyJson(args))}`,
    `Answer before ${expires}: toolcard approve ${id}${by.length > 0 ? " --user YOU" : ""}`,
  ];
  return {
    type: "approval.requested",
    timestamp: new Date(approval.asked).toISOString(),
    text: lines.filter(Boolean).join("\n"),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    data: { id, call, user: user.id, tenant: user.tenant, tool: tool.id, args, show, reasons: [...reasons], expires },
  };
}

/** Someone else's text on one line, such that a chat app finds no mention, link or markup in it. */
function quote(text: string): string {
  const cut = text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}… (cut)` : text;
  return visibleLine(cut)
    .replace(/@|:(?=\/\/)|\.(?=\p{L})|\](?=\()/gu, `$&${WORD_JOINER}`)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}
