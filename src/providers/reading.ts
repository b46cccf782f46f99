import { isObject, type JsonObject, stringifyJson } from "../core/json.js";

const IMAGE_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"] as const;

export type ImageType = (typeof IMAGE_TYPES)[number];

/** An MCP result as a model reads it. */
export interface Reading {
  readonly text: string;
  readonly images: readonly { readonly mimeType: ImageType; readonly data: string }[];
  readonly isError: boolean;
}

export function readingOf(result: object): Reading {
  const { content, structuredContent, isError } = result as JsonObject;
  const blocks = Array.isArray(content) ? content.filter(isObject) : [];
  const images = blocks.flatMap(({ type, mimeType, data }) => {
    const known = IMAGE_TYPES.find((candidate) => candidate === mimeType);
    return type === "image" && known && typeof data === "string" ? [{ mimeType: known, data }] : [];
  });
  const lines = blocks.map(describe);
  const hasText = blocks.some(({ type, text }) => type === "text" && text);
  if (!hasText && structuredContent !== undefined) lines.unshift(stringifyJson(structuredContent));
  // Half a character, as a careless cut leaves, is not Unicode and can fail a whole request.
  const text = lines.join("\n").replace(/\p{Surrogate}/gu, "\ufffd");
  // Anthropic refuses an empty text block, and a model reads silence as a fault.
  return { text: text.trim() || "(no output)", images, isError: isError === true };
}

/** For APIs whose results have no error flag. */
export function flaggedText({ text, isError }: Reading): string {
  return isError ? `Error: ${text}` : text;
}

function describe(block: JsonObject): string {
  const { text, uri, mimeType } = isObject(block.resource) ? block.resource : block;
  if (typeof text === "string") return text;
  return `[${[block.type, mimeType, uri].filter((fact) => typeof fact === "string").join(" ")}]`;
}
