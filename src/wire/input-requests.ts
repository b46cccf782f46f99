import { isObject, type JsonObject } from "../core/json.js";
import type { InputRequest } from "../core/request.js";

export type Feature = "elicitation" | "sampling" | "roots";

/** The client capability that each request from a server needs. */
export const FEATURES = new Map<unknown, Feature>([
  ["elicitation/create", "elicitation"],
  ["sampling/createMessage", "sampling"],
  ["roots/list", "roots"],
]);

/** Whether a client with these capabilities has said that it takes this request. */
export function canAnswer(capabilities: JsonObject, { method, params }: InputRequest): boolean {
  const feature = FEATURES.get(method);
  const declared = feature && capabilities[feature];
  if (!isObject(declared)) return false;
  if (feature === "roots") return true;
  if (feature === "sampling") return (params?.tools ?? params?.toolChoice) === undefined || "tools" in declared;
  // An empty object is the older way to declare forms.
  return params?.mode === "url" ? "url" in declared : "form" in declared || !("url" in declared);
}
