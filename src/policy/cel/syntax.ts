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

/** How an expression uses its variables. */
export interface Uses {
  /** The members whose presence it asks for, with `has` or `in`, as `lookup.charge`. */
  readonly tested: Set<string>;
  /** The variables that it takes whole, and so may read any member of. */
  readonly whole: Set<string>;
}

/** Throws if the source is not CEL. */
export function parseCel(source: string): { readonly tree: Tree; readonly names: Names & Uses } {
  const tree = cel().parse(source).expr;
  const names: Names & Uses = {
    variables: new Map(),
    functions: new Set(),
    patterns: [],
    tested: new Set(),
    whole: new Set(),
  };
  collect(tree, [], names);
  return { tree, names };
}

/** Parses anew, so it is for checking a config and not for calls. Throws if the source is not CEL. */
export function usesIn(source: string): Uses {
  return parseCel(source).names;
}

/** `locals` are the variables of the macros around it, such as `x` in `list.all(x, …)`. */
function collect(tree: Tree | undefined, locals: readonly string[], names: Names & Uses, member?: string): void {
  const node = tree?.exprKind;
  const each = (trees: readonly (Tree | undefined)[], inScope = locals): void => {
    for (const part of trees) collect(part, inScope, names);
  };
  const test = (operand: Tree | undefined, field: string | undefined): void => {
    if (operand?.exprKind.case === "identExpr" && field !== undefined)
      names.tested.add(`${operand.exprKind.value.name}.${field}`);
  };
  if (node?.case === "identExpr" && !locals.includes(node.value.name)) {
    const members = names.variables.get(node.value.name) ?? new Set();
    names.variables.set(node.value.name, member === undefined ? members : members.add(member));
    if (member === undefined) names.whole.add(node.value.name);
  } else if (node?.case === "selectExpr") {
    if (node.value.testOnly) test(node.value.operand, node.value.field);
    collect(node.value.operand, locals, names, node.value.field);
  } else if (node?.case === "listExpr") each(node.value.elements);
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
    if (name === "@in") test(args[1], textOf(args[0]));
    if (name === "_[_]" && literal !== undefined) collect(args[0], locals, names, literal);
    else each([target, ...args]);
  }
}

function textOf(tree: Tree | undefined): string | undefined {
  const constant = tree?.exprKind.case === "constExpr" ? tree.exprKind.value.constantKind : undefined;
  return constant?.case === "stringValue" ? constant.value : undefined;
}
