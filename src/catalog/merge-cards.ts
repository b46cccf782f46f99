import { BLANK_CARD, type Card, DEFAULT_ONCE_MS, type JsonSchema, type WrittenCard } from "../core/card.js";
import { matchesPattern } from "../core/pattern.js";
import type { ServerSettings, Settings } from "../core/settings.js";

interface CardIndex {
  readonly exact: ReadonlyMap<string, WrittenCard>;
  readonly patterns: readonly WrittenCard[];
  /** Tools that the same cards match share one merged card. */
  readonly merged: Map<string, Card>;
}

const indexes = new WeakMap<Settings, CardIndex>();

function indexOf(settings: Settings): CardIndex {
  let index = indexes.get(settings);
  if (!index) {
    index = {
      exact: new Map(settings.cards.filter((card) => !isPattern(card.key)).map((card) => [card.key, card])),
      patterns: settings.cards.filter((card) => isPattern(card.key)),
      merged: new Map(),
    };
    indexes.set(settings, index);
  }
  return index;
}

export function isPattern(key: string): boolean {
  return key.includes("*");
}

/** The server that a tool's id names, if the config has it. */
export function serverOf(id: string, settings: Settings): ServerSettings | undefined {
  return settings.servers.find((server) => id.startsWith(`${server.name}/`));
}

/**
 * The cards that apply to a tool, the weakest first. `own` is the card that a function tool was defined with, or what a
 * card that is a tool inherits from its steps, which it cannot undo.
 */
export function cardsMatching(id: string, settings: Settings, own?: WrittenCard): WrittenCard[] {
  const { exact, patterns } = indexOf(settings);
  const written = exact.get(id);
  const strongest = written?.backend ? [written, own] : [own, written];
  const matching = [...patterns.filter((card) => matchesPattern(card.key, id)), ...strongest];
  return matching.filter((card) => card !== undefined);
}

/** Every card that matches a tool, merged, with its server's `who`. */
export function cardFor(id: string, settings: Settings, server = serverOf(id, settings)): Card {
  const cards = cardsMatching(id, settings);
  const { merged } = indexOf(settings);
  const key = JSON.stringify([server?.name, ...cards.map((card) => card.key)]);
  let card = merged.get(key);
  if (!card) {
    card = mergeCards(cards, server);
    merged.set(key, card);
  }
  return card;
}

/** Lists of guards add up and maps merge by key. Of a single value, the last card that states it wins. */
export function mergeCards(cards: readonly WrittenCard[], server?: ServerSettings): Card {
  const stated = <T>(read: (card: WrittenCard) => T | undefined): T[] =>
    cards.map(read).filter((value) => value !== undefined);
  const last = <T>(read: (card: WrittenCard) => T | undefined): T | undefined => stated(read).at(-1);
  const all = <T>(read: (card: WrittenCard) => readonly T[] | undefined): T[] => [...new Set(stated(read).flat())];
  const entries = <T>(read: (card: WrittenCard) => Readonly<Record<string, T>> | undefined): [string, T][] =>
    stated(read).flatMap((map) => Object.entries(map));

  const by = stated((card) => card.approval?.by);
  const onceKey = last((card) => card.once?.key);
  return {
    keys: cards.map((card) => card.key),
    name: last((card) => card.name),
    description: last((card) => card.description),
    examples: last((card) => card.examples) ?? [],
    guide: last((card) => card.guide),
    deprecated: last((card) => card.deprecated),
    owner: last((card) => card.owner),
    risk: last((card) => card.risk),
    who: [...(server?.who === undefined ? [] : [server.who]), ...stated((card) => card.who)],
    hidden: last((card) => card.hidden) ?? false,
    inputs: groupSchemas(entries((card) => card.inputs)),
    bind: Object.fromEntries(entries((card) => card.bind)),
    lookup: Object.fromEntries(entries((card) => card.lookup)),
    rules: all((card) => card.rules),
    limits: all((card) => card.limits),
    approval: {
      by,
      show: last((card) => card.approval?.show),
      expiresMs: last((card) => card.approval?.expiresMs) ?? BLANK_CARD.approval.expiresMs,
      waitMs: last((card) => card.approval?.waitMs) ?? BLANK_CARD.approval.waitMs,
      // One card's `remember` must not stretch a yes that another card reserves for an approver.
      rememberMs: by.length > 0 ? undefined : last((card) => card.approval?.rememberMs),
    },
    once:
      onceKey === undefined ? undefined : { key: onceKey, forMs: last((card) => card.once?.forMs) ?? DEFAULT_ONCE_MS },
    atomic: last((card) => card.atomic) ?? false,
    timeoutMs: last((card) => card.timeoutMs) ?? BLANK_CARD.timeoutMs,
    deadlineMs: last((card) => card.deadlineMs) ?? BLANK_CARD.deadlineMs,
    returns: {
      pick: last((card) => card.returns?.pick),
      omit: all((card) => card.returns?.omit),
      maxChars: last((card) => card.returns?.maxChars),
      untrusted: last((card) => card.returns?.untrusted) ?? false,
      private: last((card) => card.returns?.private) ?? false,
    },
    sends: last((card) => card.sends) ?? false,
    background: last((card) => card.background) ?? false,
    lintOff: all((card) => card.lintOff),
    backend: last((card) => card.backend),
    log: { omit: all((card) => card.log?.omit), result: last((card) => card.log?.result) ?? BLANK_CARD.log.result },
  };
}

function groupSchemas(entries: readonly [string, JsonSchema][]): Record<string, JsonSchema[]> {
  const grouped = new Map<string, JsonSchema[]>();
  for (const [parameter, schema] of entries) grouped.set(parameter, [...(grouped.get(parameter) ?? []), schema]);
  return Object.fromEntries(grouped);
}
