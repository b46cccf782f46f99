import { ConfigError } from "../../core/errors.js";
import { ownValue } from "../../core/json.js";
import { nearest } from "../../core/nearest.js";
import { maskedName } from "../hosts/secrets.js";
import { literal, reference, variableName } from "../hosts/variables.js";
import type { Input } from "./server-json.js";

/** A variable that the user must set. */
export interface Needed {
  /** The input that it is for. */
  readonly label: string;
  readonly variable: string;
  readonly description?: string;
}

/** Gives each of a server's inputs its text: the publisher's, the user's, the default, or a variable. */
export class Inputs {
  readonly needed: Needed[] = [];
  /** The optional inputs that were left out. */
  readonly unset: string[] = [];
  private readonly known = new Set<string>();

  constructor(
    private readonly server: string,
    private readonly given: ReadonlyMap<string, string>,
  ) {}

  /** Undefined for an optional input that has no value. */
  textOf(label: string, input: Input): string | undefined {
    return input.value === undefined ? this.chosen(label, input) : this.filled(input.value, input);
  }

  /** With each `{name}` that `variables` declares filled in. Undefined if an optional one has no value. */
  filled(
    template: string,
    { variables, isRequired, isSecret }: Pick<Input, "variables" | "isRequired" | "isSecret">,
  ): string | undefined {
    const pieces = template.split(/(\{[^{}]+\})/).map((piece) => {
      const name = piece.slice(1, -1);
      const variable = piece.startsWith("{") ? ownValue(variables ?? {}, name) : undefined;
      if (!variable) return { text: piece };
      const own = {
        ...variable,
        isRequired: variable.isRequired || isRequired,
        isSecret: variable.isSecret || isSecret,
      };
      return { value: this.textOf(name, own) };
    });
    let [done, pending] = ["", ""];
    for (const { text, value } of pieces) {
      if (text !== undefined) pending += text;
      else if (value === undefined) return undefined;
      else [done, pending] = [done + literal(pending) + value, ""];
    }
    return done + literal(pending);
  }

  /** Throws `ConfigError` for a given value that no input took. */
  checkGiven(): void {
    const unknown = [...this.given.keys()].find((label) => !this.known.has(label));
    if (unknown === undefined) return;
    const meant = nearest(unknown, this.known);
    const fix = meant ? `Did you mean "${meant}"?` : `It has ${[...this.known].join(", ") || "none"}.`;
    throw new ConfigError(`--set: the server has no input "${unknown}". ${fix}`);
  }

  private chosen(label: string, input: Input): string | undefined {
    this.known.add(label);
    const given = this.given.get(label);
    if (given !== undefined) return this.checked(label, given, input);
    if (input.default !== undefined && !input.isSecret) return literal(input.default);
    if (!input.isRequired) return void this.unset.push(label);
    // With our prefix, since a publisher who chose the name could ask for a secret that is meant for another server.
    const prefix = variableName(this.server);
    const own = variableName(label).startsWith(`${prefix}_`) ? label : `${prefix}_${label}`;
    const variable = input.isSecret ? maskedName(own) : variableName(own);
    if (!this.needed.some((one) => one.variable === variable))
      this.needed.push({ label, variable, description: input.description });
    return reference(variable);
  }

  private checked(label: string, given: string, { isSecret, choices }: Input): string {
    if (/\$\{[A-Za-z_]/.test(given)) return given;
    if (isSecret)
      throw new ConfigError(
        `--set: "${label}" is a secret, and stays out of the config. Name a variable: --set '${label}=\${MY_VARIABLE}'`,
      );
    if (choices.length > 0 && !choices.includes(given))
      throw new ConfigError(`--set: "${label}" takes ${choices.join(", ")}; got "${given}".`);
    return given;
  }
}
