import { extended } from "../../../core/extended.js";
import { isObject, type JsonObject } from "../../../core/json.js";
import type { InputRequest } from "../../../core/request.js";
import type { ServerSettings } from "../../../core/settings.js";

export type Feature = "elicitation" | "sampling" | "roots";

/** The client capability that each request from a server needs. */
export const FEATURES = new Map<unknown, Feature>([
  ["elicitation/create", "elicitation"],
  ["sampling/createMessage", "sampling"],
  ["roots/list", "roots"],
]);

/** A legacy server is told once, before any client is known, so it is told of all that it is allowed. */
export function legacyCapabilities({ sampling, roots }: ServerSettings): JsonObject {
  return {
    elicitation: { form: {}, url: {} },
    sampling: sampling ? { tools: {} } : undefined,
    roots: roots ? { listChanged: true } : undefined,
  };
}

/** The caller's capabilities, less what this server may not use, and less the experimental tasks of 2025-11-25. */
export function modernCapabilities(capabilities: JsonObject, settings: ServerSettings): JsonObject {
  const { sampling, roots } = capabilities;
  return extended(capabilities, {
    sampling: settings.sampling ? sampling : undefined,
    roots: settings.roots ? roots : undefined,
    tasks: undefined,
  });
}

export function isTurnedOff(feature: Feature, settings: ServerSettings): boolean {
  return feature !== "elicitation" && !settings[feature];
}

/** Whether a client with these capabilities has said that it takes this request. */
export function canAnswer(capabilities: JsonObject, feature: Feature, { params }: InputRequest): boolean {
  const declared = capabilities[feature];
  if (!isObject(declared)) return false;
  if (feature === "sampling") return params?.tools === undefined || declared.tools !== undefined;
  if (feature === "roots") return true;
  if (params?.mode === "url") return declared.url !== undefined;
  return declared.form !== undefined || declared.url === undefined;
}
