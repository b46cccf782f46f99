import { isGuard } from "../catalog/tiers.js";
import { cardFromObject } from "../config/load.js";
import type { JsonSchema, WrittenCard } from "../core/card.js";
import { ConfigError, messageOf } from "../core/errors.js";
import { cardFindings } from "../gateway/check-settings.js";
import { problemWithInput } from "../policy/schema-check.js";

/** Throws what is wrong with a definition, naming it and the field. */
export class Faults {
  private readonly subject: string;
  private readonly name: unknown;

  constructor(kind: string, spec: { readonly name?: unknown } | undefined) {
    if (typeof spec !== "object" || spec === null) throw new ConfigError(`define${kind} takes an object.`);
    this.name = spec.name;
    this.subject = `${kind} ${JSON.stringify(spec.name) ?? "with no name"}`;
  }

  fail(field: string, problem: string): never {
    throw new ConfigError(
      `${this.subject}: ${field ? `"${field}" ` : ""}${problem}${problem.endsWith(".") ? "" : "."}`,
    );
  }

  require(field: string, holds: boolean, problem: string): void {
    if (!holds) this.fail(field, problem);
  }

  attempt<T>(field: string, work: () => T): T {
    try {
      return work();
    } catch (error) {
      return this.fail(field, `is wrong: ${messageOf(error)}`);
    }
  }

  checkName(): void {
    const fits = typeof this.name === "string" && /^[A-Za-z0-9_-]{1,46}$/.test(this.name);
    this.require("name", fits, "must be 1 to 46 letters, digits, _ or -, so that every host accepts it");
  }

  checkSchema(field: string, schema: JsonSchema): void {
    const problem = problemWithInput(schema);
    if (problem) this.fail(field, `cannot be enforced: ${problem}`);
  }
}

/** The card keys of a definition, checked as those of a config are. */
export function cardOf(key: string, keys: object, faults: Faults): WrittenCard {
  const card = faults.attempt("", () => cardFromObject(key, keys));
  if (card.backend) faults.fail(card.backend.kind, "makes a card a tool by itself, so it belongs in the config");
  for (const [path, problem] of cardFindings(card))
    if (problem) faults.fail(path.slice(2).join("."), `is wrong: ${problem}`);
  faults.require("risk", card.risk !== "guarded" || isGuard(card), `is "guarded", which needs a rule or limit`);
  return card;
}
