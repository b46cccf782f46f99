import { CALL_READ_TOOL, CALL_TOOL } from "../catalog/search-mode.js";
import { isObject } from "../core/json.js";
import type { Outcome } from "../core/outcome.js";
import type { Request } from "../core/request.js";
import type { Tool } from "../core/tool.js";
import { stopCall } from "./conclude.js";
import { beginCall, type Call } from "./context.js";
import { check } from "./judge.js";
import { standIn } from "./stand-in.js";
import { disabled, faulted, Stop } from "./stops.js";

export function isCallTool({ definition }: Tool): boolean {
  return definition === CALL_TOOL || definition === CALL_READ_TOOL;
}

/** The real call, or the outcome of a refusal, which is recorded. */
export async function unwrapCall(outer: Call): Promise<Call | Outcome> {
  const { call, stop } = await unwrap(outer);
  return stop ? stopCall(call, stop) : call;
}

type Unwrapped = { readonly call: Call; readonly stop?: Stop };

/**
 * The call that `call_tool` or `call_read_tool` stands for, as if the client had made it by name, or else a refusal.
 * All but the name and the arguments is kept, so forms, progress and tasks need to know nothing of search mode.
 */
export async function unwrap(outer: Call): Promise<Unwrapped> {
  const { parts } = outer;
  const checked = await check(outer);
  if (checked instanceof Stop) return refuse(outer, checked);
  try {
    if (await parts.store.switches.isDisabled(outer.tool.id)) return refuse(outer, disabled(outer));
  } catch (error) {
    return refuse(outer, faulted(outer, error));
  }

  const name = checked.args.name as string;
  const request = withParams(outer.request, { name, arguments: checked.args.arguments ?? {} });
  const tool = await parts.directory.toolNamed(request.user, name);
  const call = beginCall("tool", tool ?? parts.directory.anyToolNamed(name) ?? standIn(name), request, parts);
  if (!tool) {
    const message = `Unknown tool: ${JSON.stringify(name)}. Use a name from search_tools.`;
    return { call, stop: new Stop("refused", "unknown_tool", message) };
  }
  if (isCallTool(tool)) {
    const message = `"name" must be a tool from search_tools, not ${name}.`;
    return refuse(outer, new Stop("refused", "invalid_arguments", message));
  }
  if (outer.tool.definition === CALL_READ_TOOL && tool.risk !== "read" && !tool.quarantined) {
    const message = `Refused: ${name} is not read-only, so call_read_tool does not run it. Use call_tool.`;
    return { call, stop: new Stop("refused", "denied", message, { rule: CALL_READ_TOOL.name }) };
  }
  return { call };
}

/** No card says what to keep out of the record, so only the name goes in. */
function refuse(outer: Call, stop: Stop): Unwrapped {
  const sent = outer.request.params.arguments;
  const name = isObject(sent) && typeof sent.name === "string" ? sent.name.slice(0, 200) : undefined;
  const tool = { ...outer.tool, card: { ...outer.tool.card, log: { omit: ["arguments"], result: "none" as const } } };
  return { call: { ...outer, tool, request: withParams(outer.request, { arguments: { name } }) }, stop };
}

function withParams(request: Request, params: Request["params"]): Request {
  return { ...request, params: { ...request.params, ...params } };
}
