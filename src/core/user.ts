import type { JsonObject } from "./json.js";

/** Who is calling. Immutable, so that what is worked out for a user can be cached on the object. */
export interface User {
  readonly id: string;
  readonly roles: readonly string[];
  readonly tenant?: string;
  readonly claims: JsonObject;
}

/** Whose a task or a stored result is. One person may work in several tenants. */
export type Owner = Pick<User, "id" | "tenant">;

export function isSameOwner(one: Owner, other: Owner): boolean {
  return one.id === other.id && one.tenant === other.tenant;
}

export const LOCAL_USER: User = { id: "local", roles: [], claims: {} };

/** The way by which a call or an act came in. The record keeps it. */
export type Route = "stdio" | "http" | "cli" | "library" | "console" | "form" | "lookup" | "step";

/** Who did something that is not a call: approved, accepted, disabled, resolved. */
export interface Actor {
  readonly id: string;
  readonly via: Route;
}
