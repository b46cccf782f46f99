import { formatDuration } from "../core/duration.js";
import { isObject, type Json, stringifyJson } from "../core/json.js";
import type { Caller, InputRequest } from "../core/request.js";
import { visibleLine, visibleText } from "../core/visible-text.js";
import type { Approval } from "../store/store.js";

/** The key of our form among a result's `inputRequests`. */
export const FORM_KEY = "toolcard_confirm";

export function canShowForm({ capabilities: { elicitation } }: Caller): boolean {
  // An empty capability is the older spelling of `form`.
  return isObject(elicitation) && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** The card's words stand above the real arguments, each on one line, so that no argument can pose as another line. */
export function confirmForm({ tool, show, reasons, args, remember }: Approval): InputRequest {
  const lines = [
    `Run ${visibleLine(tool.name)}?`,
    ...(show === undefined ? [] : [visibleLine(show)]),
    ...reasons.map(({ message }) => visibleLine(message)),
    ...(remember ? [`A yes also covers later calls of this tool for ${formatDuration(remember.forMs)}.`] : []),
    "",
    "Arguments:",
    visibleText(stringifyJson(args, 2)),
  ];
  const confirm = { type: "boolean", title: "Yes, run it", default: false };
  return {
    method: "elicitation/create",
    params: {
      message: lines.join("\n"),
      requestedSchema: { type: "object", properties: { confirm }, required: ["confirm"] },
    },
  };
}

/** Undefined if the form was dismissed or its answer is neither a yes nor a no. */
export function readConfirmation(response: Json | undefined): boolean | undefined {
  if (!isObject(response)) return undefined;
  if (response.action === "decline") return false;
  const confirm = response.action === "accept" && isObject(response.content) ? response.content.confirm : undefined;
  return typeof confirm === "boolean" ? confirm : undefined;
}
