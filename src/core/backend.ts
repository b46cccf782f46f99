import type { Json, JsonObject } from "./json.js";

/** What makes a card a tool of its own. */
export type Backend = HttpBackend | SqlBackend | GrpcBackend | StepsBackend | FunctionBackend;

export type Parsed = { readonly args: JsonObject; readonly problem?: undefined } | { readonly problem: string };

export interface FunctionBackend {
  readonly kind: "function";
  /** The checks and transforms of a Standard Schema that JSON Schema cannot state. They run before the rules. */
  readonly parse?: (args: JsonObject, bound: readonly string[]) => Parsed | Promise<Parsed>;
}

export interface HttpBackend {
  readonly kind: "http";
  readonly method: string;
  /** A template whose scheme, host and port are fixed text. */
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** In `headers`, `query` and `body`, each string is a template. */
  readonly query: Readonly<Record<string, Json>>;
  readonly body?: Json;
}

export interface SqlBackend {
  readonly kind: "sql";
  readonly database:
    | { readonly engine: "sqlite"; readonly path: string }
    | { readonly engine: "postgres"; readonly url: string };
  /** One statement, with `:name` for each argument. */
  readonly query: string;
  readonly maxRows: number;
}

export interface GrpcBackend {
  readonly kind: "grpc";
  /** `host:port`. */
  readonly address: string;
  readonly tls: boolean;
  /** An absolute path. */
  readonly proto: string;
  readonly service: string;
  readonly method: string;
  readonly metadata: Readonly<Record<string, string>>;
  /** Absent where the arguments are the request. */
  readonly request?: Json;
}

export interface StepsBackend {
  readonly kind: "steps";
  readonly steps: readonly Step[];
}

export interface Step {
  readonly id?: string;
  readonly tool: string;
  /** CEL for each argument. */
  readonly args: Readonly<Record<string, string>>;
}
