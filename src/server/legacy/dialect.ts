import { RPC } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import type { Payload } from "../../core/payload.js";
import type { Reply } from "../../core/request.js";
import type { Dialect } from "../exchange.js";
import { keptPrivate, withMembers } from "../results.js";

export const LEGACY: Dialect = {
  translate(method, reply): Reply {
    const { result, error } = reply;
    if (result)
      return { result: method === "tools/call" ? withObjectContent(keptPrivate(result)) : keptPrivate(result) };
    const isUnknownResource =
      method.startsWith("resources/") &&
      error.code === RPC.invalidParams &&
      isObject(error.data) &&
      "uri" in error.data;
    return isUnknownResource ? { error: { ...error, code: RPC.resourceNotFound } } : reply;
  },
  // To a legacy client any other status is a fault of the transport, and 404 is the end of its session.
  statusOf: () => 200,
};

/** Structured content may be any JSON in the modern era, but a legacy client rejects all but an object. */
function withObjectContent(result: Payload): Payload {
  const content = result.value.structuredContent;
  if (content === undefined || isObject(content)) return result;
  return withMembers(result, { structuredContent: content === null ? undefined : { result: content } });
}
