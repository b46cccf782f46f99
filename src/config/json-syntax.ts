import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { SyntaxFault, type Written } from "./document.js";

/** JSON with comments and trailing commas. Throws `SyntaxFault`. */
export function parseJsonWithComments(text: string): Written {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    const { offset } = errors[0];
    const fix = text.startsWith("```", offset) ? "Remove the Markdown fence." : "Mend it there.";
    throw new SyntaxFault(offset, `This is not valid JSON: ${cause.toLowerCase()}. ${fix}`);
  }
  const read = (node: Node | undefined): Written => {
    const { type, offset: at = 0, length = 0, value = null, children = [] } = node ?? {};
    if (type === "array") return { at, items: children.map(read) };
    if (type !== "object") return { at, scalar: value, source: text.slice(at, at + length) };
    const members = children.map(({ offset, children: [key, member] = [] }) => ({
      key: key?.value,
      at: offset,
      value: read(member),
    }));
    return { at, members };
  };
  return read(tree);
}
