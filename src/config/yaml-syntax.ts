import { isAlias, isMap, isScalar, isSeq, type Node } from "yaml";
import { type Member, SyntaxFault, tooDeep, tooMuch, type Written } from "./written.js";
import { type YamlLimits, yamlTree } from "./yaml-tree.js";

const QUOTE_IT = "Put the whole value in double quotes.";
const ODD_SPACE = /[\u00a0\u2000-\u200b\u202f\u3000]/;
const TYPE_AGAIN = "The line has a no-break or invisible space, as text from a web page does. Type it again.";
const ADVICE: Record<string, string> = {
  TAG_RESOLVE_FAILED: `YAML reads a leading "!" as a tag. ${QUOTE_IT}`,
  BAD_ALIAS: `YAML reads a leading "*" as an alias. Put the pattern in double quotes.`,
  BLOCK_AS_IMPLICIT_KEY: `Check the indentation. If the value holds ": ", put it in double quotes.`,
  BAD_DQ_ESCAPE: "In double quotes a backslash starts an escape. Put a path or a pattern in single quotes.",
  TAB_AS_INDENT: "Indent with spaces.",
  MULTIPLE_DOCS: `Remove the "---" between them.`,
};

/** What a faulty line looks like, and what then usually mends it. */
const GUESSES: readonly (readonly [RegExp, string | undefined])[] = [
  [/^```/, "Remove the Markdown fence."],
  [ODD_SPACE, TYPE_AGAIN],
  [/:\s+!/, ADVICE.TAG_RESOLVE_FAILED],
  [/\$\{|\{\{|:\s+['"]/, QUOTE_IT],
];

/** Throws `SyntaxFault`. */
export function parseYaml(text: string, limits: YamlLimits): Written {
  const { contents, fault } = yamlTree(text, limits);
  if (fault?.code === "RESOURCE_EXHAUSTION") throw tooDeep(fault.at, limits);
  if (fault) {
    const line = text.slice(text.lastIndexOf("\n", fault.at - 1) + 1).split("\n", 1)[0] ?? "";
    const guess = GUESSES.find(([sign]) => sign.test(line))?.[1] ?? "Mend it there.";
    throw new SyntaxFault(fault.at, `${fault.message.replace(/\.$/, "")}. ${ADVICE[fault.code] ?? guess}`);
  }
  return new Reader(limits).read(contents, 0, 0);
}

/** A value, and what each alias of it adds. Aliases of aliases can make a small file stand for billions of values. */
interface Anchored {
  readonly written: Written;
  readonly values: number;
  readonly characters: number;
  readonly levels: number;
}

class Reader {
  private values = 0;
  private characters = 0;
  /** The deepest level within the value that is being read. */
  private deepest = 0;
  private readonly anchors = new Map<string, Anchored>();

  constructor(private readonly limits: YamlLimits) {}

  /** `level` counts the maps and lists that the node stands in. */
  read(node: unknown, around: number, level: number): Written {
    const { anchor, range } = (node ?? {}) as Partial<Node>;
    const at = range?.[0] ?? around;
    const { values, characters, deepest, limits } = this;
    this.deepest = level;
    const written = this.readAt(node, at, level);
    if (this.values > limits.values)
      throw tooMuch(at, `${limits.values} keys and values, with its aliases written out`, limits);
    if (this.characters > limits.mib * 2 ** 20)
      throw tooMuch(at, `${limits.mib} MiB, with its aliases written out`, limits);
    if (anchor) {
      const levels = this.deepest - level;
      this.anchors.set(anchor, {
        written,
        values: this.values - values,
        characters: this.characters - characters,
        levels,
      });
    }
    this.deepest = Math.max(this.deepest, deepest);
    return written;
  }

  private readAt(node: unknown, at: number, level: number): Written {
    // A lone "!" is dropped without a warning, which would turn `! allowed` into its opposite.
    if ((node as Node | null)?.tag === "!" && !this.limits.isLenient)
      throw new SyntaxFault(at, ADVICE.TAG_RESOLVE_FAILED as string);
    if (isAlias(node)) {
      const target = this.anchors.get(node.source);
      if (!target) throw new SyntaxFault(at, `There is no anchor &${node.source}. ${ADVICE.BAD_ALIAS}`);
      this.values += target.values;
      this.characters += target.characters;
      this.reach(level + target.levels, at);
      return target.written;
    }
    this.values++;
    if (isSeq(node) || isMap(node)) this.reach(level + 1, at);
    if (isSeq(node)) return { at, items: node.items.map((item) => this.read(item, at, level + 1)) };
    if (isMap(node))
      return { at, members: merged(node.items.map(({ key, value }) => this.member(key, value, at, level + 1))) };
    if (!isScalar(node)) return { at, scalar: null, source: "" };
    this.characters += node.source?.length ?? 0;
    return { at, scalar: node.value, source: node.source ?? "" };
  }

  private reach(level: number, at: number): void {
    if (level > this.limits.levels) throw tooDeep(at, this.limits);
    this.deepest = level;
  }

  private member(keyNode: unknown, valueNode: unknown, around: number, level: number): Member {
    const key = this.read(keyNode, around, level);
    if (!("scalar" in key))
      throw new SyntaxFault(key.at, `YAML reads a leading "{" or "[" as a map or a list. ${QUOTE_IT}`);
    // YAML takes such indentation for part of the key, which then lands in the wrong map.
    if (!this.limits.isLenient && ODD_SPACE.test(key.source.charAt(0))) throw new SyntaxFault(key.at, TYPE_AGAIN);
    return { key: key.source, at: key.at, value: this.read(valueNode, key.at, level) };
  }
}

/** `<<: *base` brings in the members that the map does not give itself. */
function merged(members: readonly Member[]): readonly Member[] {
  if (!members.some(({ key }) => key === "<<")) return members;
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
