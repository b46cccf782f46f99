/** A call that began under an earlier token may still quote it. */
const KEPT = 8;
/** Anything shorter could be part of any message. */
const SHORTEST = 8;
/** An error's text may have been cut in the middle of a token, so this much of its start is enough. */
const START = 64;

/** Takes the access tokens that a server was sent out of what it says. */
export class TokenMask {
  private tokens: readonly string[] = [];
  private pattern: RegExp | undefined;

  add(token: string): void {
    if (token.length < SHORTEST || this.tokens.includes(token)) return;
    this.tokens = [token, ...this.tokens].slice(0, KEPT);
    const cut = (known: string): string => (known.length > START ? `${literal(known.slice(0, START))}[\\w.~-]*` : "");
    const forms = [...this.tokens.map(literal), ...this.tokens.map(cut)];
    this.pattern = new RegExp(forms.filter(Boolean).join("|"), "g");
  }

  apply(text: string): string {
    return this.pattern ? text.replace(this.pattern, "[masked]") : text;
  }
}

/** The text may be JSON, or JSON within JSON, in which some writers escape the signs of base64. */
function literal(token: string): string {
  return token.replace(/[^\w-]/g, (sign) => {
    const hex = sign.charCodeAt(0).toString(16).padStart(4, "0");
    return `(?:\\\\{0,3}\\u${hex}|\\\\{1,2}u(?:${hex}|${hex.toUpperCase()}))`;
  });
}
