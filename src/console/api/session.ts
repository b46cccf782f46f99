import * as z from "zod";
import { bodyOf, type Exchange } from "../exchange.js";
import { closeSession, openSession, type Session } from "../sign-in/sessions.js";
import type { SessionView } from "./shapes.js";
import { personOf } from "./views.js";

const SIGN_IN = z.strictObject({ link: z.string().max(2000) });

export function showSession({ session: { user, admin, operator } }: { readonly session: Session }): SessionView {
  return { user: personOf(user), admin, operator };
}

/** Takes a whole link, or the secret at its end. */
export async function signIn(exchange: Exchange): Promise<SessionView & { key: string }> {
  const { link } = await bodyOf(exchange, SIGN_IN);
  const { session, key } = await openSession(exchange, link.slice(link.lastIndexOf("/") + 1).trim());
  return { ...showSession({ session }), key };
}

export async function signOut(exchange: Exchange): Promise<object> {
  await closeSession(exchange);
  return {};
}

export function signInWays({ gateway }: Exchange): { oidc: boolean } {
  return { oidc: gateway.settings.auth?.console !== undefined };
}
