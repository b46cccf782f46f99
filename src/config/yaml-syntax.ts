import { CST, isAlias, isMap, isScalar, isSeq, Lexer, type Node, parseDocument } from "yaml";
import { MAX_NESTING, type Member, SyntaxFault, TOO_DEEP, type Written } from "./document.js";

/** Aliases of aliases can make a small file stand for billions of values. */
const MAX_VALUES = 250_000;
const TOO_MANY = `The file passes the limit of ${MAX_VALUES} values, with its aliases written out.`;
const STARTS_VALUE = /scalar|alias|comma|-start$|-ind$/;

const QUOTE_IT = "Put the whole value in double quotes.";
const ADVICE: Record<string, string> = {
  TAG_RESOLVE_FAILED: `YAML reads a leading "!" as a tag. ${QUOTE_IT}`,
  BAD_ALIAS: `YAML reads a leading "*" as an alias. Put the pattern in double quotes.`,
  BLOCK_AS_IMPLICIT_KEY: `Check the indentation. If the value holds ": ", put it in double quotes.`,
  TAB_AS_INDENT: "Indent with spaces.",
  MULTIPLE_DOCS: `Remove the "---" between them.`,
};

/** What a faulty line looks like, and what then usually mends it. */
const GUESSES: readonly (readonly [RegExp, string | undefined])[] = [
  [/^```/, "Remove the Markdown fence."],
  [
    /[\u00a0\u2000-\u200b\u202f\u3000]/,
    "The line has a no-break or invisible space, as text from a web page does. Type it again.",
  ],
  [/:\s+!/, ADVICE.TAG_RESOLVE_FAILED],
  [/\$\{|\{\{|:\s+['"]/, QUOTE_IT],
];

/** Throws `SyntaxFault`. */
export function parseYaml(text: string): Written {
  if (text.length > MAX_VALUES) weigh(text);
  const document = parseDocument(text, { prettyErrors: false, uniqueKeys: false });
  const [fault] = [...document.errors, ...document.warnings].sort((one, other) => one.pos[0] - other.pos[0]);
  if (fault?.code === "RESOURCE_EXHAUSTION") throw new SyntaxFault(fault.pos[0], TOO_DEEP);
  if (fault) {
    const line = text.slice(text.lastIndexOf("\n", fault.pos[0] - 1) + 1).split("\n", 1)[0] ?? "";
    const guess = GUESSES.find(([sign]) => sign.test(line))?.[1] ?? "Mend it there.";
    const cause = fault.code === "MULTIPLE_DOCS" ? "The file has several documents" : fault.message.replace(/\.$/, "");
    throw new SyntaxFault(fault.pos[0], `${cause}. ${ADVICE[fault.code] ?? guess}`);
  }
  return new Reader().read(document.contents, 0);
}

/** Refuses from the tokens alone what is far past a limit, since the parser needs about a kilobyte for each value. */
function weigh(text: string): void {
  let [tokens, depth] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    if (type === "flow-seq-start" || type === "flow-map-start") depth++;
    else if (type === "flow-seq-end" || type === "flow-map-end") depth--;
    if (depth > MAX_NESTING) throw new SyntaxFault(0, TOO_DEEP);
    // A value has at most one mark, such as "-", ":" or ",", before it.
    if (type && STARTS_VALUE.test(type) && ++tokens > 2 * MAX_VALUES) throw new SyntaxFault(0, TOO_MANY);
  }
}

class Reader {
  private values = 0;
  private readonly anchors = new Map<string, { readonly written: Written; readonly values: number }>();

  read(node: unknown, around: number): Written {
    const { anchor, range } = (node ?? {}) as Partial<Node>;
    const at = range?.[0] ?? around;
    const before = this.values++;
    const written = this.readAt(node, at);
    if (this.values > MAX_VALUES) throw new SyntaxFault(at, TOO_MANY);
    if (anchor) this.anchors.set(anchor, { written, values: this.values - before });
    return written;
  }

  private readAt(node: unknown, at: number): Written {
    // A lone "!" is dropped without a warning, which would turn `! allowed` into its opposite.
    if ((node as Node | null)?.tag === "!") throw new SyntaxFault(at, ADVICE.TAG_RESOLVE_FAILED as string);
    if (isAlias(node)) {
      const target = this.anchors.get(node.source);
      if (!target) throw new SyntaxFault(at, `There is no anchor &${node.source}. ${ADVICE.BAD_ALIAS}`);
      this.values += target.values;
      return target.written;
    }
    if (isSeq(node)) return { at, items: node.items.map((item) => this.read(item, at)) };
    if (isMap(node)) return { at, members: merged(node.items.map(({ key, value }) => this.member(key, value, at))) };
    return isScalar(node) ? { at, scalar: node.value, source: node.source ?? "" } : { at, scalar: null, source: "" };
  }

  private member(keyNode: unknown, valueNode: unknown, around: number): Member {
    const key = this.read(keyNode, around);
    if (!("scalar" in key))
      throw new SyntaxFault(key.at, `YAML reads a leading "{" or "[" as a map or a list. ${QUOTE_IT}`);
    return { key: key.source, at: key.at, value: this.read(valueNode, key.at) };
  }
}

/** `<<: *base` brings in the members that the map does not give itself. */
function merged(members: readonly Member[]): Member[] {
  const taken = new Set(members.map(({ key }) => key));
  return members.flatMap((member) => {
    if (member.key !== "<<") return [member];
    const bases = "items" in member.value ? member.value.items : [member.value];
    return bases.flatMap((base) => {
      if (!("members" in base)) throw new SyntaxFault(base.at, `"<<" takes a map, such as an alias of one.`);
      return base.members.filter(({ key }) => !taken.has(key) && taken.add(key));
    });
  });
}
