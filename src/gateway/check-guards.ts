import type { Lock } from "../catalog/lock-file.js";
import { cardFor, cardsMatching, isPattern } from "../catalog/merge-cards.js";
import { isGuard, unguardedMessage } from "../catalog/tiers.js";
import { toolsFromLock } from "../catalog/tools.js";
import type { WrittenCard } from "../core/card.js";
import { matchesPattern } from "../core/pattern.js";
import type { Settings } from "../core/settings.js";

export type Path = readonly (string | number)[];

/** A place in the config, and what is wrong there if anything is. */
export type Finding = readonly [Path, string | undefined];

/** Guards that are asked for and missing, as far as the config and the lock file tell. Other tools get a `fault`. */
export function guardProblems(settings: Settings, lock: Lock | undefined): Finding[] {
  const { cards, servers } = settings;
  const findings = cards.filter((card) => !isPattern(card.key)).flatMap((card) => exactProblems(card, settings));
  const guarded: (readonly [string, Path])[] = [
    ...cards
      .filter(({ key, risk }) => risk === "guarded" && isPattern(key))
      .map(({ key }) => [key, ["tools", key, "risk"]] as const),
    ...servers
      .filter(({ risk }) => risk === "guarded")
      .map(({ name }) => [`${name}/*`, ["servers", name, "risk"]] as const),
  ];
  if (guarded.length === 0) return findings;
  const faulty = [...toolsFromLock(settings, lock).values()].filter((tool) => tool.fault);
  for (const [pattern, path] of guarded) {
    const couldBeGuarded = cards.some((card) => isGuard(card) && overlap(card.key, pattern));
    const unguarded = couldBeGuarded ? faulty.find((tool) => matchesPattern(pattern, tool.id))?.id : pattern;
    if (unguarded !== undefined) findings.push([path, unguardedMessage(unguarded)]);
  }
  return findings;
}

function exactProblems({ key, once }: WrittenCard, settings: Settings): Finding[] {
  const merged = cardFor(key, settings);
  const unguarded = merged.risk === "guarded" && !cardsMatching(key, settings).some(isGuard);
  return [
    [["tools", key, "risk"], unguarded ? unguardedMessage(key) : undefined],
    [["tools", key, "once"], once && !merged.once ? `"once" needs a "key", such as args.id.` : undefined],
  ];
}

/** Whether some id matches both. Two patterns do unless their beginnings or their ends disagree. */
function overlap(key: string, pattern: string): boolean {
  if (!isPattern(key)) return matchesPattern(pattern, key);
  const ends = (text: string): [string, string] => [
    text.slice(0, text.indexOf("*")),
    text.slice(text.lastIndexOf("*") + 1),
  ];
  const [start, end] = ends(key);
  const [otherStart, otherEnd] = ends(pattern);
  return (
    (start.startsWith(otherStart) || otherStart.startsWith(start)) && (end.endsWith(otherEnd) || otherEnd.endsWith(end))
  );
}
