import type { JsonObject } from "../core/json.js";
import type { Log } from "../core/log.js";
import type { Client, Reply, Request } from "../core/request.js";
import type { Settings } from "../core/settings.js";
import type { User } from "../core/user.js";

/** One client's standing interest in changes. */
export interface Attachment {
  /** Answers with an empty result, or with the error to pass on. */
  subscribe(uri: string): Promise<Reply>;
  unsubscribe(uri: string): void;
  rootsChanged(): void;
  detach(): void;
}

/** The gateway as the MCP edge sees it: no eras, sessions or transports. */
export interface Service {
  /** The config in force. It changes on a reload. */
  readonly settings: Settings;
  readonly log: Log;
  /** Whether `users` or `auth` is set, so that HTTP callers need a token. */
  readonly needsToken: boolean;
  /** The user for a bearer token, `local` where none is needed, or undefined if it is not accepted. */
  authenticate(token: string | undefined): User | undefined | Promise<User | undefined>;
  /** The user with this id under the config in force. Throws `ConfigError` if there is none. */
  userNamed(id: string | undefined): User;
  /** For `initialize` and `server/discover`. */
  describe(user: User): Promise<{ readonly capabilities: JsonObject; readonly instructions?: string }>;
  /**
   * The lists, `tools/call`, `resources/read`, `prompts/get` and `completion/complete`; any other method is -32601.
   * Never rejects. An unknown resource is -32602 with `data.uri`. The edge adds `resultType`, `ttlMs` and `cacheScope`.
   */
  serve(request: Request): Promise<Reply>;
  /** The input schema that this user's list shows for a tool, to check `Mcp-Param-*` headers against. */
  listedSchema(user: User, name: string): JsonObject | undefined;
  attach(client: Client): Attachment;
  /** Why calls cannot be served now, or undefined if they can. */
  unready(): Promise<string | undefined>;
}
