import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { Parsed } from "../core/backend.js";
import { isObject, type JsonObject, parseJson, stringifyJson } from "../core/json.js";

export function isStandard(schema: unknown): schema is StandardSchemaV1 {
  return (typeof schema === "object" || typeof schema === "function") && schema !== null && "~standard" in schema;
}

/** Undefined for a Standard Schema whose library cannot write JSON Schema. Throws for what is no schema. */
export function jsonSchemaOf(schema: unknown): JsonObject | undefined {
  if (!isStandard(schema)) {
    if (!isObject(schema) || Object.values(schema).some(isStandard)) {
      throw new Error("it must be a Standard Schema, such as z.object({ … }), or a JSON Schema");
    }
    return parseJson(stringifyJson(schema)) as JsonObject;
  }
  const converter = (schema["~standard"] as Partial<StandardJSONSchemaV1.Props>).jsonSchema;
  // Zod's option: a date or a transform then counts as any value, and `validate` still checks it.
  const written = converter?.input({ target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } });
  return written && (parseJson(stringifyJson({ ...written, $schema: undefined })) as JsonObject);
}

/** Runs a Standard Schema over arguments. The rules get its output as JSON, and the handler gets that same output. */
export class ArgumentParser {
  private readonly outputs = new WeakMap<JsonObject, unknown>();

  /** `undeclared` are the bound parameters that the schema does not know, and would refuse or drop. */
  constructor(
    private readonly schema: StandardSchemaV1,
    private readonly undeclared: readonly string[],
  ) {}

  readonly parse = (args: JsonObject, bound: readonly string[]): Parsed | Promise<Parsed> => {
    const declared =
      this.undeclared.length === 0
        ? args
        : Object.fromEntries(Object.entries(args).filter(([name]) => !this.undeclared.includes(name)));
    const result = this.schema["~standard"].validate(declared);
    return result instanceof Promise
      ? result.then((late) => this.accept(late, args, bound))
      : this.accept(result, args, bound);
  };

  outputFor(args: JsonObject): unknown {
    return this.outputs.get(args) ?? args;
  }

  private accept(result: StandardSchemaV1.Result<unknown>, sent: JsonObject, bound: readonly string[]): Parsed {
    if (result.issues) return { problem: `Invalid arguments: ${result.issues.slice(0, 10).map(describe).join("; ")}.` };
    const kept = bound.map((name) => [name, sent[name]]);
    const output = kept.length === 0 ? result.value : { ...Object.fromEntries(kept), ...(result.value as object) };
    const args = parseJson(stringifyJson(output)) as JsonObject;
    this.outputs.set(args, output);
    return { args };
  }
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const field = path.map((segment) => String(typeof segment === "object" ? segment.key : segment)).join(".");
  return field ? `"${field}": ${message}` : message;
}
