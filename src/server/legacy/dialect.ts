import { RPC } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import type { Payload } from "../../core/payload.js";
import type { Reply } from "../../core/request.js";
import type { Dialect } from "../exchange.js";
import { keptPrivate } from "../results.js";
import { withObjectContent, withObjectSchemas } from "./structured-content.js";

const REWORDED = new Map<string, (result: Payload) => Payload>([
  ["tools/call", (result) => withObjectContent(keptPrivate(result))],
  ["tools/list", withObjectSchemas],
]);

export const LEGACY: Dialect = {
  translate(method, reply): Reply {
    const { result, error } = reply;
    if (result) return { result: (REWORDED.get(method) ?? keptPrivate)(result) };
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
