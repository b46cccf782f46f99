import type { parse } from "@bufbuild/cel";
import { cel } from "./library.js";

export type Tree = ReturnType<typeof parse>["expr"];

/** What an expression names. */
export interface Names {
  /** Each variable, with the members that are read from it by name. */
  readonly variables: Map<string, Set<string>>;
  readonly functions: Set<string>;
  /** What it gives to `matches` as plain text. */
  readonly patterns: string[];
}

/** Throws if the source is not CEL. */
export function parseCel(source: string): { readonly tree: Tree; readonly names: Names } {
  const tree = cel().parse(source).expr;
  const names: Names = { variables: new Map(), functions: new Set(), patterns: [] };
  collect(tree, [], names);
  return { tree, names };
}

/** `locals` are the variables of the macros around it, such as `x` in `list.all(x, …)`. */
function collect(tree: Tree | undefined, locals: readonly string[], names: Names, member?: string): void {
  const node = tree?.exprKind;
  const each = (trees: readonly (Tree | undefined)[], inScope = locals): void => {
    for (const part of trees) collect(part, inScope, names);
  };
  if (node?.case === "identExpr" && !locals.includes(node.value.name)) {
    const members = names.variables.get(node.value.name) ?? new Set();
    names.variables.set(node.value.name, member === undefined ? members : members.add(member));
  } else if (node?.case === "selectExpr") collect(node.value.operand, locals, names, node.value.field);
  else if (node?.case === "listExpr") each(node.value.elements);
  else if (node?.case === "structExpr") {
    each(
      node.value.entries.flatMap(({ keyKind, value }) => [
        keyKind.case === "mapKey" ? keyKind.value : undefined,
        value,
      ]),
    );
  } else if (node?.case === "comprehensionExpr") {
    const { iterRange, iterVar, accuVar, accuInit, loopCondition, loopStep, result } = node.value;
    each([iterRange, accuInit]);
    each([loopCondition, loopStep, result], [...locals, iterVar, accuVar]);
  } else if (node?.case === "callExpr") {
    const { function: name, target, args } = node.value;
    const literal = textOf(args.at(-1));
    names.functions.add(name);
    if (name === "matches" && literal !== undefined) names.patterns.push(literal);
    if (name === "_[_]" && literal !== undefined) collect(args[0], locals, names, literal);
    else each([target, ...args]);
  }
}

function textOf(tree: Tree | undefined): string | undefined {
  const constant = tree?.exprKind.case === "constExpr" ? tree.exprKind.value.constantKind : undefined;
  return constant?.case === "stringValue" ? constant.value : undefined;
}
