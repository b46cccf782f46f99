import type { Backend } from "./backend.js";
import type { Json, JsonObject } from "./json.js";
import type { User } from "./user.js";

export const TIERS = ["read", "draft", "write", "guarded", "approval", "restricted"] as const;
export type Tier = (typeof TIERS)[number];

export type Verdict = "allow" | "ask" | "deny";
export type JsonSchema = JsonObject | boolean;

/** What a user has been shown lately. */
export type Seen = { readonly untrusted: boolean; readonly private: boolean };
export const NOTHING_SEEN: Seen = { untrusted: false, private: false };

export type ToolFacts = { readonly id: string; readonly name: string; readonly server: string; readonly risk: Tier };

/** What an expression can read. Reading a part that is absent is an error. */
export interface Scope {
  readonly user: User;
  /** Milliseconds since 1970; a timestamp in CEL. */
  readonly now: number;
  /** The config's folder, where the relative folders of `within` start. */
  readonly folder: string;
  readonly args?: JsonObject;
  readonly tool?: ToolFacts;
  readonly lookup?: JsonObject;
  readonly seen?: Seen;
  readonly approver?: User;
  readonly steps?: JsonObject;
  readonly uri?: string;
}

/** CEL source, or in the library a function. A literal in the config, such as `5`, is held as its CEL source. */
export type Expression = string | ((scope: Scope) => unknown);
/** Text with CEL inside `{{ }}`. */
export type Template = string;

export interface Rule {
  /** The rule's own `id`, or else one made from its place, such as `billing/issue_refund#rules[0]`. */
  readonly id: string;
  readonly effect: "deny" | "ask";
  readonly when: Expression;
  readonly message?: Template;
  readonly observe: boolean;
}

export interface Limit {
  readonly id: string;
  /** Names the pool: the card's key with what is measured, `by` and `per`. Changing `max` keeps what was used. */
  readonly pool: string;
  /** Absent for a limit on `calls`, which is then `max`. */
  readonly sum?: Expression;
  readonly max: number;
  readonly perMs: number;
  /** Absent for the default, the user's id. */
  readonly by?: Expression;
  readonly effect: "deny" | "ask";
  readonly observe: boolean;
}

/** A call that a card makes itself. */
export interface Lookup {
  readonly tool: string;
  readonly args: Readonly<Record<string, Expression>>;
}

export interface Returns {
  readonly pick?: readonly string[];
  readonly omit: readonly string[];
  readonly maxChars?: number;
  readonly untrusted: boolean;
  readonly private: boolean;
}

export interface CardTest {
  readonly name?: string;
  /** The id of a user in the config, or a user given in place. */
  readonly user?: string | User;
  readonly args: JsonObject;
  readonly lookup: JsonObject;
  readonly seen?: Seen;
  readonly expect: Verdict;
}

/** One card as it was written, with durations in milliseconds. */
export interface WrittenCard {
  /** A tool's id, or a pattern. */
  readonly key: string;
  readonly name?: string;
  readonly description?: string;
  readonly examples?: readonly Json[];
  readonly guide?: string;
  readonly deprecated?: string | boolean;
  readonly owner?: string;
  readonly risk?: Tier;
  readonly who?: Expression;
  readonly hidden?: boolean;
  readonly inputs?: Readonly<Record<string, JsonSchema>>;
  readonly bind?: Readonly<Record<string, Expression>>;
  readonly lookup?: Readonly<Record<string, Lookup>>;
  readonly rules?: readonly Rule[];
  readonly limits?: readonly Limit[];
  readonly approval?: Partial<Omit<ApprovalTerms, "by">> & { readonly by?: string };
  readonly once?: { readonly key?: Expression; readonly forMs?: number };
  readonly atomic?: boolean;
  readonly timeoutMs?: number;
  readonly deadlineMs?: number;
  readonly returns?: Partial<Returns>;
  readonly sends?: boolean;
  readonly log?: Partial<Card["log"]>;
  readonly tests?: readonly CardTest[];
  readonly background?: boolean;
  readonly lintOff?: readonly string[];
  /** Of a card that is a tool, the `inputs` that have `optional: true`. */
  readonly optionalInputs?: readonly string[];
  readonly backend?: Backend;
}

export interface ApprovalTerms {
  /** All must hold. With none, the caller confirms. */
  readonly by: readonly string[];
  readonly show?: Template;
  readonly expiresMs: number;
  readonly waitMs: number;
  readonly rememberMs?: number;
}

/** Every card that matches one tool, merged, with the defaults filled in. */
export interface Card {
  /** The keys of the cards that went into it. */
  readonly keys: readonly string[];
  readonly name?: string;
  readonly description?: string;
  readonly examples: readonly Json[];
  readonly guide?: string;
  readonly deprecated?: string | boolean;
  readonly owner?: string;
  readonly risk?: Tier;
  /** All must hold. The server's `who` is among them. */
  readonly who: readonly Expression[];
  readonly hidden: boolean;
  /** For each parameter, the schemas that must all hold. */
  readonly inputs: Readonly<Record<string, readonly JsonSchema[]>>;
  readonly bind: Readonly<Record<string, Expression>>;
  readonly lookup: Readonly<Record<string, Lookup>>;
  readonly rules: readonly Rule[];
  readonly limits: readonly Limit[];
  readonly approval: ApprovalTerms;
  readonly once?: { readonly key: Expression; readonly forMs: number };
  readonly atomic: boolean;
  readonly timeoutMs: number;
  readonly deadlineMs: number;
  readonly returns: Returns;
  readonly sends: boolean;
  readonly background: boolean;
  /** The lint rules that do not apply. */
  readonly lintOff: readonly string[];
  readonly backend?: Backend;
  readonly log: { readonly omit: readonly string[]; readonly result: "digest" | "full" | "none" };
}

/** What holds for a tool that has no card. */
export const BLANK_CARD: Card = {
  keys: [],
  examples: [],
  who: [],
  hidden: false,
  inputs: {},
  bind: {},
  lookup: {},
  rules: [],
  limits: [],
  approval: { by: [], expiresMs: 3_600_000, waitMs: 0 },
  atomic: false,
  timeoutMs: 60_000,
  deadlineMs: 3_600_000,
  returns: { omit: [], untrusted: false, private: false },
  sends: false,
  background: false,
  lintOff: [],
  log: { omit: [], result: "digest" },
};

export const DEFAULT_ONCE_MS = 86_400_000;
