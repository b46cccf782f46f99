import * as z from "zod";
import type { Settings } from "../../core/settings.js";
import { filledText, listOf, refuse, section, text } from "../fields.js";
import { jsonMap } from "./expressions.js";

export const userFacts = {
  roles: listOf(
    filledText.refine((role) => !role.includes(","), "holds a comma. Write several roles as a list: [a, b]."),
  ).default([]),
  // Empty is none, so that users whose variable is blank do not become one tenant.
  tenant: text.transform((tenant) => tenant || undefined).optional(),
  claims: jsonMap.default({}).describe("Further facts, for rules to read as user.claims."),
};

const token = filledText
  .refine(
    (value) => /^[!-~]+$/.test(value),
    "must be printable ASCII with no spaces or line breaks, as a bearer token is.",
  )
  .describe("The bearer token with which this user calls over HTTP.");

export const usersSection = z
  .record(z.string(), section(z.strictObject({ token: token.optional(), ...userFacts })))
  .transform((written, context): Settings["users"] => {
    const holders = new Map<string | undefined, string>();
    return Object.entries(written).map(([id, { token, ...facts }]) => {
      const holder = token && holders.get(token);
      if (holder) refuse(context, [id, "token"], `is also that of "${holder}". Give each user their own.`);
      holders.set(token, id);
      return { user: { id, ...facts }, token };
    });
  });
