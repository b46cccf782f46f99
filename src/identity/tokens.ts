import { sha256 } from "../core/digest.js";
import type { Settings } from "../core/settings.js";
import { LOCAL_USER, type User } from "../core/user.js";

export function needsToken(settings: Settings): boolean {
  return settings.users.length > 0;
}

/** Finds the user for a bearer token. It compares digests, so the time that it takes tells nothing about any token. */
export function createAuthenticator(settings: Settings): (token: string | undefined) => User | undefined {
  if (!needsToken(settings)) return () => LOCAL_USER;
  const users = new Map(settings.users.flatMap(({ user, token }) => (token ? [[sha256(token), user] as const] : [])));
  return (token) => (token ? users.get(sha256(token)) : undefined);
}
