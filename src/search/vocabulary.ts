import { distance } from "fastest-levenshtein";
import { runsOf, termsOfRun } from "./words.js";

const SHORTEST_ROOT = 4;
const LONG_ROOT = 6;
const SHORTEST_MISSPELLING = 5;
const ASCII = /^[ -~]*$/;

/** Numbers the terms of one catalog. */
export class Vocabulary {
  private readonly ids = new Map<string, number>();
  /** Most runs repeat, so each is split and stemmed once. */
  private readonly runs = new Map<string, readonly number[]>();
  private readonly byInitial = new Map<number, string[]>();

  get size(): number {
    return this.ids.size;
  }

  /** The text as numbers. New terms are added. */
  learn(text: string): number[] {
    const ids: number[] = [];
    for (const run of runsOf(text)) {
      let known = this.runs.get(run);
      if (!known) {
        known = termsOfRun(run).map((term) => this.ids.get(term) ?? this.add(term));
        this.runs.set(run, known);
      }
      for (const id of known) ids.push(id);
    }
    return ids;
  }

  idOf(term: string): number | undefined {
    return this.ids.get(term);
  }

  /** Terms with the same root, which an English stemmer leaves apart. Failing all else, those one slip away. */
  kinOf(term: string): number[] {
    if (term.length < SHORTEST_ROOT || /\d/.test(term)) return [];
    const candidates = this.byInitial.get(term.charCodeAt(0)) ?? [];
    let kin = candidates.filter((other) => other !== term && sharesRoot(term, other));
    if (kin.length === 0 && term.length >= SHORTEST_MISSPELLING && !this.ids.has(term))
      kin = candidates.filter((other) => isOneSlipFrom(term, other));
    return kin.map((other) => this.ids.get(other) as number);
  }

  private add(term: string): number {
    const id = this.ids.size;
    this.ids.set(term, id);
    if (term.length >= SHORTEST_ROOT) {
      const alike = this.byInitial.get(term.charCodeAt(0));
      if (alike) alike.push(term);
      else this.byInitial.set(term.charCodeAt(0), [term]);
    }
    return id;
  }
}

function commonPrefix(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

function sharesRoot(a: string, b: string): boolean {
  const shared = commonPrefix(a, b);
  if (shared < SHORTEST_ROOT) return false;
  if (shared >= LONG_ROOT || shared === Math.min(a.length, b.length)) return true;
  // Other scripts have no stemmer here, so a short ending may differ.
  return !ASCII.test(a) && shared >= Math.max(a.length, b.length) - 3;
}

function isOneSlipFrom(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  const at = commonPrefix(a, b);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
  return swapped || distance(a, b) === 1;
}
