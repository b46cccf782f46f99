/** Linear scans over JSON text, for what `JSON.parse` cannot tell: how deep it goes, how much it holds and where a member lies. */

const SPACE = 0x20;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;

const opens = (code: number): boolean => code === 0x7b || code === 0x5b;
const closes = (code: number): boolean => code === 0x7d || code === 0x5d;

/** The index of the quote that ends the string starting at `start`, or the text's length if there is none. */
export function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Whether objects and arrays nest deeper than `limit`. Takes any text, so it can run before parsing. */
export function nestsDeeperThan(text: string, limit: number): boolean {
  if (text.length <= limit) return false;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (closes(code)) depth--;
    else if (opens(code) && ++depth > limit) return true;
  }
  return false;
}

/** Whether it holds more than `limit` values, keys among them. Takes any text, so it can run before parsing. */
export function holdsMoreThan(text: string, limit: number): boolean {
  if (text.length <= limit) return false;
  let values = 0;
  let expectsValue = true;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code <= SPACE) continue;
    if (expectsValue && !closes(code) && ++values > limit) return true;
    expectsValue = code === COMMA || code === COLON || opens(code);
    if (code === QUOTE) at = closingQuote(text, at);
  }
  return false;
}

/** The values that a message may hold. Each costs tens of times its two or three bytes once it is parsed. */
export function mostValuesIn(messageBytes: number): number {
  return Math.max(2 ** 21, Math.floor(messageBytes / 16));
}

/** The source of one member of a valid JSON object. Of duplicates the last counts, as with `JSON.parse`. */
export function memberText(text: string, name: string): string | undefined {
  let found: string | undefined;
  let depth = 0;
  let keyStart = 0;
  let keyEnd = 0;
  let valueStart = -1;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      keyStart = at;
      at = keyEnd = closingQuote(text, at);
    } else if (opens(code)) depth++;
    else if (depth === 1 && code === COLON) {
      const key = text.slice(keyStart + 1, keyEnd);
      if (key === name || (key.includes("\\") && JSON.parse(`"${key}"`) === name)) valueStart = at + 1;
    } else if (code === COMMA || closes(code)) {
      if (depth === 1 && valueStart !== -1) {
        found = text.slice(valueStart, at).trim();
        valueStart = -1;
      }
      if (code !== COMMA) depth--;
    }
  }
  return found;
}
