/** The config's `auth`: the identity provider whose JWTs name callers. */
export type AuthSettings = {
  /** Exactly as in a token's `iss`. */
  readonly issuer: string;
  /** A token's `aud` must hold one of these. */
  readonly audience: readonly string[];
  /** Absent where the issuer's metadata names it. */
  readonly jwksUrl?: string;
  /** What clients are told to ask for. A token must have them all. */
  readonly scopes: readonly string[];
  /** Each is a claim's name or a dotted path. */
  readonly claims: { readonly id: string; readonly roles: string; readonly tenant: string };
  readonly console?: ConsoleSignIn;
};

/** The console as an OIDC client of the same issuer. */
export type ConsoleSignIn = {
  readonly clientId: string;
  readonly clientSecret?: string;
  /** Always holds `openid`. */
  readonly scopes: readonly string[];
};
