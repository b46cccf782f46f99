import { closingQuote } from "../core/json-scan.js";
import { type Limits, type Member, SyntaxFault, tooDeep, tooMuch, type Written } from "./written.js";

/** For JSON files of up to 64 MiB that other programs wrote. */
export const JSON_FILE_LIMITS: Limits = {
  levels: 128,
  values: 2_000_000,
  fix: "Give a copy with only the part that is needed.",
};

const SPACE = /[ \t\r\n]*/y;
const REST_OF_LINE = /[^\r\n]*/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null/y;

/** JSON with comments and trailing commas. Throws `SyntaxFault`, which never quotes the text: it may be a secret. */
export function parseJsonWithComments(text: string, limits: Limits): Written {
  return new Parser(text, limits).whole();
}

/** jsonc-parser builds escaped text piece by piece, which can take over a gigabyte for a file of 64 MiB. */
class Parser {
  private at = 0;
  private values = 0;

  constructor(
    private readonly text: string,
    private readonly limits: Limits,
  ) {}

  whole(): Written {
    if (this.next() === undefined) return { at: 0, scalar: null, source: "" };
    const value = this.value(1);
    if (this.next() !== undefined) throw this.fault("end of file expected");
    return value;
  }

  private value(level: number): Written {
    const first = this.next();
    const { at, text, limits } = this;
    if (++this.values > limits.values) throw tooMuch(at, `${limits.values} keys and values`, limits);
    if (first === "[" || first === "{") {
      if (level > limits.levels) throw tooDeep(at, limits);
      return first === "["
        ? { at, items: this.list("]", () => this.value(level + 1)) }
        : { at, members: this.list("}", () => this.member(level + 1)) };
    }
    if (first === '"') {
      const scalar = this.string();
      return { at, scalar, source: scalar };
    }
    LITERAL.lastIndex = at;
    if (!LITERAL.test(text)) throw this.fault("value expected");
    this.at = LITERAL.lastIndex;
    const source = text.slice(at, this.at);
    return { at, scalar: JSON.parse(source), source };
  }

  private member(level: number): Member {
    const { at } = this;
    if (this.text[at] !== '"') throw this.fault("key in double quotes expected");
    const key = this.string();
    this.values++;
    if (this.next() !== ":") throw this.fault("colon expected");
    this.at++;
    return { key, at, value: this.value(level) };
  }

  private list<T>(close: string, read: () => T): T[] {
    const all: T[] = [];
    this.at++;
    while (this.next() !== close) {
      all.push(read());
      const after = this.next();
      if (after === ",") this.at++;
      else if (after !== close) throw this.fault(after === undefined ? `"${close}" expected` : "comma expected");
    }
    this.at++;
    // An array that has grown keeps room for sixteen more.
    return all.slice();
  }

  private string(): string {
    const end = closingQuote(this.text, this.at) + 1;
    try {
      const value: string = JSON.parse(this.text.slice(this.at, end));
      this.at = end;
      return value;
    } catch {
      throw this.fault("this text is not closed, or holds a line break, a tab or a wrong escape");
    }
  }

  /** Moves past white space and comments, and gives the character there. */
  private next(): string | undefined {
    for (const { text } = this; ; ) {
      if (text.charCodeAt(this.at) <= 0x20) this.skip(SPACE);
      if (text[this.at] !== "/") return text[this.at];
      if (text[this.at + 1] === "/") this.skip(REST_OF_LINE);
      else if (text[this.at + 1] === "*") {
        const end = text.indexOf("*/", this.at + 2);
        if (end === -1) throw this.fault("this comment is not closed");
        this.at = end + 2;
      } else return "/";
    }
  }

  private skip(pattern: RegExp): void {
    pattern.lastIndex = this.at;
    pattern.test(this.text);
    this.at = pattern.lastIndex;
  }

  private fault(cause: string): SyntaxFault {
    const fix = this.text.startsWith("```", this.at) ? "Remove the Markdown fence." : "Mend it there.";
    return new SyntaxFault(this.at, `This is not valid JSON (${cause}). ${fix}`);
  }
}
