import { type JsonObject, stringifyJson } from "../core/json.js";
import { Payload } from "../core/payload.js";
import { blocksOf, blocksWithData, isResourceResult, textBlock, textIn, withBlocks } from "./result-parts.js";

/**
 * A result's first page and all its text, or undefined if it fits. Half a structure would be no structure, so the
 * structured content goes into the text.
 */
export function cutResult(
  payload: Payload,
  maxChars: number,
  id: string,
): { result: Payload; whole: string } | undefined {
  const result = payload.value;
  const joined = (blocks: JsonObject[]): string => blocks.flatMap((block) => textIn(block) ?? []).join("\n");
  const { structuredContent } = result;
  const dataLength = structuredContent === undefined ? 0 : stringifyJson(structuredContent).length;
  if (dataLength <= maxChars && joined(blocksOf(result)).length <= maxChars) return undefined;

  const blocks = blocksWithData(result);
  const whole = joined(blocks);
  const text = page(whole, 0, maxChars, id);
  const first = isResourceResult(result) ? { uri: blocks[0]?.uri, mimeType: "text/plain", text } : textBlock(text);
  const others = blocks.filter((block) => textIn(block) === undefined);
  return { result: Payload.of({ ...withBlocks(result, [first, ...others]), structuredContent: undefined }), whole };
}

export function pageOf(whole: string, offset: number, maxChars: number, id: string): JsonObject {
  if (offset < whole.length) return { content: [textBlock(page(whole, offset, maxChars, id))] };
  return {
    content: [textBlock(`The result has ${whole.length} characters, so "offset" must be less.`)],
    isError: true,
  };
}

function page(whole: string, offset: number, maxChars: number, id: string): string {
  const start = splitsPair(whole, offset) ? offset - 1 : offset;
  let end = Math.min(start + maxChars, whole.length);
  if (splitsPair(whole, end)) end += end - start > 1 ? -1 : 1;
  const text = whole.slice(start, end);
  if (end === whole.length) return text;
  return `${text}\n\n[Cut at character ${end} of ${whole.length}. For the rest, call read_result with {"id":"${id}","offset":${end}}.]`;
}

function splitsPair(text: string, at: number): boolean {
  return (text.codePointAt(at - 1) ?? 0) > 0xffff;
}
