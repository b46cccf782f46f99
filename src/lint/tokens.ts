import { type JsonObject, stringifyJson } from "../core/json.js";

export const ENCODING = "o200k_base";
/** Encoding takes time that grows faster than the length of an unbroken run, so a huge text is counted in pieces. */
const PIECE = 20_000;
const SHORT_PIECE = 500;
const RUN = /[\p{L}\p{M}]+|[^\s\p{L}\p{N}]+|\s+/gu;

function hasLongRun(text: string): boolean {
  for (const [run] of text.matchAll(RUN)) if (run.length > SHORT_PIECE) return true;
  return false;
}

/** Counts what a provider is sent of a definition, as compact JSON. The tokenizer's tables load here. */
export async function loadTokenCounter(): Promise<(definition: JsonObject) => number> {
  const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base");
  const asPlainText = { disallowedSpecial: new Set<string>() };
  return ({ name, description, inputSchema }) => {
    const text = stringifyJson({ name, description, inputSchema });
    let tokens = 0;
    const piece = hasLongRun(text) ? SHORT_PIECE : PIECE;
    for (let at = 0; at < text.length; at += piece) tokens += countTokens(text.slice(at, at + piece), asPlainText);
    return tokens;
  };
}
