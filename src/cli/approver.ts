import { ActRefused } from "../core/errors.js";
import type { Settings } from "../core/settings.js";
import { LOCAL_USER, type User } from "../core/user.js";
import { visibleLine } from "../core/visible-text.js";
import { userNamed } from "../identity/users.js";
import type { Approval } from "../store/store.js";

/**
 * Who `--user` stands for towards one approval. An id that the config lacks, such as a JWT's, stands only for the
 * approval's own caller, who never passes `approval.by`: as anyone else it would pass `approver.id != "x"`.
 */
export function approverOf(approval: Approval, id: string | undefined, settings: Settings): User | undefined {
  if (id === undefined || id === LOCAL_USER.id || settings.users.some(({ user }) => user.id === id))
    return userNamed(settings, id);
  return approval.user.id === id ? approval.user : undefined;
}

/** As `approverOf`, but throws where there is none. */
export function requireApprover(approval: Approval, id: string | undefined, settings: Settings): User {
  const approver = approverOf(approval, id, settings);
  if (approver) return approver;
  if (!settings.auth) return userNamed(settings, id);
  // Never "add it under users": that would lock the id's JWT out.
  const cause =
    approval.by.length === 0
      ? `it is for the caller, ${approval.user.id}, to confirm.`
      : `only an id under "users" can meet approval.by here. Others answer in the console, where they sign in.`;
  throw new ActRefused(visibleLine(`${id} may not answer approval ${approval.id}: ${cause}`));
}
