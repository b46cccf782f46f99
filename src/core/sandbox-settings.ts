/** A server's `sandbox`: all that its process may reach. */
export type SandboxSettings = {
  /** Each is `host`, `host:port` or `*.domain`. */
  readonly network: readonly string[];
  /** Absolute. */
  readonly read: readonly string[];
  /** Absolute. These can be read too. */
  readonly write: readonly string[];
};
