import { Composer, CST, type Document, Lexer, Parser } from "yaml";
import { type Limits, tooDeep, tooMuch } from "./written.js";

export interface YamlLimits extends Limits {
  /** Of its text, with its aliases written out. */
  readonly mib: number;
  /** Passes over what YAML only warns of, such as an unknown tag. */
  readonly isLenient?: boolean;
}

export interface YamlFault {
  readonly at: number;
  readonly code: string;
  readonly message: string;
}

/** The parser does not report faults in the order of the text, so a few are gathered to find the first. */
const MOST_FAULTS = 100;
/** A value may have a mark such as "-" before it, an anchor or a tag, a comma after it and a bracket that closes it. */
const TOKENS_TO_A_VALUE = 4;
const LAYOUT = /^(space|newline|comment|doc-mode|flow-error-end)$/;

/** The `yaml` package's tree of one document, or its first fault, at a bounded cost. Throws `SyntaxFault` past a limit. */
export function yamlTree(text: string, limits: YamlLimits): { contents?: unknown; fault?: YamlFault } {
  if (text.length > limits.values) weigh(text, limits);
  const faults: YamlFault[] = [];
  const composer = new Composer({ uniqueKeys: false });
  // Its own handler makes an error with a stack trace for each fault, and never stops.
  const onError = (
    source: number | number[] | { offset: number },
    code: string,
    message: string,
    isWarning = false,
  ) => {
    if (isWarning && limits.isLenient) return;
    const at = typeof source === "number" ? source : Array.isArray(source) ? (source[0] ?? 0) : source.offset;
    if (faults.length === MOST_FAULTS) throw faults;
    faults.push({ at, code, message });
  };
  Object.assign(composer, { onError });
  let document: Document | undefined;
  try {
    [document] = composer.compose(firstDocument(text, faults), true, text.length);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(0, limits);
    if (error !== faults) throw error;
  }
  for (const { pos, code, message } of document?.errors ?? []) faults.push({ at: pos[0], code, message });
  return { contents: document?.contents, fault: faults.sort((one, other) => one.at - other.at)[0] };
}

function* firstDocument(text: string, faults: YamlFault[]): Generator<CST.Token> {
  let documents = 0;
  let ends = 0;
  for (const token of new Parser().parse(text)) {
    if (token.type === "document" && ++documents > 1) {
      faults.push({ at: token.offset, code: "MULTIPLE_DOCS", message: "The file has several documents" });
      return;
    }
    yield token;
    if (token.type === "error" || (token.type === "doc-end" && ++ends > MOST_FAULTS)) return;
  }
}

/** Refuses from the tokens alone what is past a limit, since the parser needs about a kilobyte for each value. */
function weigh(text: string, limits: YamlLimits): void {
  let lines = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) {
    if (++lines > 2 * limits.values) throw tooMuch(at, `${2 * limits.values} lines`, limits);
  }
  let [values, tokens, depth, at] = [0, 0, 0, 0];
  let [slots, markedOnLine] = [0, 0];
  let isScalarText = false;
  for (const token of new Lexer().lex(text)) {
    const type: string = isScalarText ? "text" : (CST.tokenType(token) ?? "unknown");
    isScalarText = type === "scalar";
    if (type === "flow-seq-start" || type === "flow-map-start") depth++;
    else if (type === "flow-seq-end" || type === "flow-map-end") depth--;
    // In block style, each "-" or "?" at the start of a line opens a level.
    markedOnLine =
      type === "seq-item-ind" || type === "explicit-key-ind" ? markedOnLine + 1 : type === "space" ? markedOnLine : 0;
    // A mark makes room for a value even where none is written.
    slots += type === "map-value-ind" ? 2 : type === "seq-item-ind" ? 1 : 0;
    if (depth + markedOnLine > limits.levels) throw tooDeep(at, limits);
    if (/^(scalar|alias|.*quoted-scalar|flow-.*-start)$/.test(type)) values++;
    if (type !== "text" && !LAYOUT.test(type)) tokens++;
    if (Math.max(values, slots) > limits.values || tokens > TOKENS_TO_A_VALUE * limits.values) {
      throw tooMuch(at, `${limits.values} keys and values`, limits);
    }
    // These three are the lexer's own marks, and stand for no text.
    if (type !== "scalar" && type !== "doc-mode" && type !== "flow-error-end") at += token.length;
  }
}
