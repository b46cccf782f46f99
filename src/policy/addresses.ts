import { isObject, type Json } from "../core/json.js";

/**
 * Every mail address in a string, or in a list or object of strings, in lower case. Each `@` gives one, well formed or
 * not, so that a rule over all of them cannot miss a recipient that a mail server would find.
 */
export function emailsIn(value: Json | undefined): string[] {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).flatMap(emailsIn);
  if (typeof value !== "string") return [];
  const words = value
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s+/g, " ")
    // Mail parsers take "a@b.test .c.test" for one address.
    .replaceAll(" .", ".")
    .split(/[ ,;<>"]+/);
  return words.flatMap((word) => {
    const pieces = withoutWrapping(word).split("@");
    return pieces.slice(1).map((domain, index) => `${pieces[index]}@${domain}`);
  });
}

function withoutWrapping(word: string): string {
  let end = word.length;
  while (end > 0 && ".)'!?".includes(word.charAt(end - 1))) end--;
  return word.slice(0, end).replace(/^[(']*(mailto:)?/, "");
}

/** A URL's host name in lower case, without port or final dot. Throws where URL parsers would disagree on it. */
export function hostOf(url: string): string {
  const authority = /^[a-z][a-z0-9+.-]*:\/\/([^/?#]*)/i.exec(url)?.[1];
  if (!authority || /[\\\s\p{Cc}]|@[^@]*@/u.test(authority) || !URL.canParse(url)) {
    throw new Error(`${JSON.stringify(url.slice(0, 80))} is not a plain URL with a scheme and a host`);
  }
  return new URL(url).hostname.toLowerCase().replace(/\.$/, "");
}
