import { ExactNumber, type Json, type JsonObject } from "../core/json.js";

export type Mask = <T extends Json>(value: T) => T;

const MASKED = "[masked]";
/** Shorter values occur in any text by chance, and masking them would only garble it. */
const SHORTEST = 4;
/** Up to this many, one pattern of them all is quicker than sampling first. */
const FEW = 16;

/** Replaces each secret, also as JSON and URLs spell it. A value that holds none is returned itself. */
export function createMask(secrets: readonly string[]): Mask {
  const spellings = secrets
    .filter((secret) => secret.length >= SHORTEST)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret).toString()),
    ]);
  const words = [...new Set(spellings)].sort((one, other) => other.length - one.length);
  if (words.length === 0) return (value) => value;

  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
  const shortest = (words.at(-1) as string).length;
  const mayHold = words.length > FEW ? sampler(words, shortest) : (text: string) => text.length >= shortest;
  const maskText = (text: string): string => (mayHold(text) ? text.replace(pattern, MASKED) : text);
  const anyIsNumber = words.some((word) => /^\d+$/.test(word));

  const mask = (value: Json | undefined): Json | undefined => {
    if (typeof value === "string") return maskText(value);
    if (typeof value === "number" || value instanceof ExactNumber) {
      return anyIsNumber && words.includes(String(value)) ? MASKED : value;
    }
    if (typeof value !== "object" || value === null) return value;
    if (!Array.isArray(value)) return maskObject(value);
    const items = value.map(mask);
    return items.every((item, index) => item === value[index]) ? value : (items as Json[]);
  };
  const maskObject = (object: JsonObject): JsonObject => {
    const keys = Object.keys(object);
    let changed: [string, Json | undefined][] | undefined;
    keys.forEach((key, index) => {
      const [name, member] = [maskText(key), mask(object[key])];
      if (!changed && name === key && member === object[key]) return;
      changed ??= keys.slice(0, index).map((kept) => [kept, object[kept]]);
      changed.push([name, member]);
    });
    return changed ? Object.fromEntries(changed) : object;
  };
  return mask as Mask;
}

/** Rules out most text at a cost that does not grow with the number of words: any occurrence covers one of the samples. */
function sampler(words: readonly string[], shortest: number): (text: string) => boolean {
  const size = Math.min(8, shortest);
  const stride = shortest - size + 1;
  const pieces = new Set(words.flatMap((word) => Array.from({ length: stride }, (_, at) => word.slice(at, at + size))));
  return (text) => {
    if (text.length < shortest) return false;
    for (let at = 0; at + size <= text.length; at += stride) if (pieces.has(text.slice(at, at + size))) return true;
    return false;
  };
}
