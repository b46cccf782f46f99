import { sha256 } from "../core/digest.js";
import { Recent } from "./recent.js";

const MAX_USERS = 1000;
const MAX_LINKS_PER_USER = 1000;

/** Which server gave a user the link to a resource. URIs are kept as digests, so their length costs nothing. */
export class IssuedLinks {
  private readonly users = new Recent<string, Recent<string, string>>(MAX_USERS);

  note(user: string, server: string, uris: readonly string[]): void {
    if (uris.length === 0) return;
    const links = this.users.get(user) ?? this.users.set(user, new Recent(MAX_LINKS_PER_USER));
    for (const uri of uris) links.set(sha256(uri), server);
  }

  issuer(user: string, uri: string): string | undefined {
    return this.users.get(user)?.get(sha256(uri));
  }
}
