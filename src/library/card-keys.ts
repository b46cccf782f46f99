import type { Seen, Tier, ToolFacts, Verdict } from "../core/card.js";
import type { User } from "../core/user.js";

/** What a function in a card can read. `now` is in milliseconds since 1970. */
export interface Known {
  readonly user: User;
  readonly tool: ToolFacts;
  readonly now: number;
}

export interface CallFacts<Args> extends Known {
  readonly args: Args;
  readonly lookup: Readonly<Record<string, unknown>>;
  readonly seen: Seen;
}

/** CEL, or a synchronous function. `replay` cannot judge a function. */
export type Condition<Facts> = string | ((facts: Facts) => boolean);

type RuleKeys = { readonly id?: string; readonly message?: string; readonly observe?: boolean };
export type RuleOf<Args> = RuleKeys &
  ({ readonly deny: Condition<CallFacts<Args>> } | { readonly ask: Condition<CallFacts<Args>> });

export type LimitKeys = ({ readonly calls: number } | { readonly sum: string; readonly max: number }) & {
  readonly per: string;
  readonly by?: string;
  readonly then?: "deny" | "ask";
  readonly id?: string;
  readonly observe?: boolean;
};

export interface ReturnsKeys {
  readonly pick?: readonly string[];
  readonly omit?: readonly string[];
  readonly max_chars?: number;
  readonly untrusted?: boolean;
  readonly private?: boolean;
}

/** A card's keys, spelled as in the config. */
export interface CardKeys<Args> {
  readonly risk?: Tier;
  readonly examples?: readonly unknown[];
  readonly guide?: string;
  readonly deprecated?: string | boolean;
  readonly owner?: string;
  readonly who?: Condition<Known>;
  readonly hidden?: boolean;
  readonly inputs?: Readonly<Record<string, object | boolean>>;
  readonly bind?: Readonly<Record<string, string | number | boolean | ((facts: Known) => unknown)>>;
  readonly lookup?: Readonly<
    Record<string, { readonly tool: string; readonly args?: Readonly<Record<string, unknown>> }>
  >;
  readonly rules?: readonly RuleOf<Args>[];
  readonly limits?: readonly LimitKeys[];
  readonly approval?: { readonly [Key in "by" | "show" | "expires" | "wait" | "remember"]?: string };
  readonly once?: { readonly key: string; readonly for?: string };
  readonly atomic?: boolean;
  readonly timeout?: string;
  readonly deadline?: string;
  readonly background?: boolean;
  readonly returns?: ReturnsKeys;
  readonly sends?: boolean;
  readonly log?: { readonly omit?: readonly string[]; readonly result?: "digest" | "full" | "none" };
  readonly tests?: readonly {
    readonly user?: unknown;
    readonly args?: object;
    readonly lookup?: object;
    readonly expect: Verdict;
  }[];
}
