import type { Json } from "./json.js";

/** What makes a card a tool of its own. */
export type Backend = HttpBackend | SqlBackend | GrpcBackend | StepsBackend;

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
