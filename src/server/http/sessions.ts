import { randomUUID } from "node:crypto";
import type { JsonObject } from "../../core/json.js";
import { isSameOwner, type User } from "../../core/user.js";
import { bearerIdentity } from "../identity.js";
import { Session } from "../legacy/session.js";
import type { Traffic } from "../traffic.js";
import { StandingStream } from "./standing-stream.js";

/** Who sent an HTTP request, and with which token. */
export interface Bearer {
  readonly user: User;
  readonly token: string | undefined;
}

export interface HttpSession {
  readonly id: string;
  readonly session: Session;
  readonly stream: StandingStream;
  bearer: Bearer;
  usedAt: number;
}

const IDLE_MS = 60 * 60_000;
/** Few clients end their sessions, so abandoned ones must not keep new clients out. */
const IDLE_WHEN_FULL_MS = 5 * 60_000;

/** The legacy sessions of one endpoint. */
export class Sessions {
  private readonly byId = new Map<string, HttpSession>();

  constructor(private readonly traffic: Traffic) {}

  /** Undefined if the limit is reached. */
  open(bearer: Bearer, greeting: JsonObject): HttpSession | undefined {
    const { service } = this.traffic;
    const isFull = (): boolean => this.byId.size >= service.settings.bounds.sessions;
    if (isFull()) this.expire(IDLE_WHEN_FULL_MS);
    if (isFull()) return undefined;
    const stream = new StandingStream();
    const session = new Session(this.traffic, stream, bearerIdentity(service, bearer.user, bearer.token), greeting);
    const entry = { id: randomUUID(), session, stream, bearer, usedAt: Date.now() };
    this.byId.set(entry.id, entry);
    return entry;
  }

  /** To anyone but its own user, a session does not exist. */
  find(id: string, bearer: Bearer): HttpSession | undefined {
    const entry = this.byId.get(id);
    const { user, token } = bearer;
    if (!entry || !isSameOwner(entry.bearer.user, user)) return undefined;
    if (entry.bearer.token !== token) {
      entry.bearer = bearer;
      entry.session.identity = bearerIdentity(this.traffic.service, user, token);
    }
    entry.usedAt = Date.now();
    return entry;
  }

  end(entry: HttpSession, reason: string): void {
    this.byId.delete(entry.id);
    entry.session.end(reason);
    entry.stream.close();
  }

  /** A session with a call or a stream open is in use. */
  expire(idleMs = IDLE_MS): void {
    const now = Date.now();
    const busy = new Set([...this.traffic.calls].map((call) => call.owner));
    for (const entry of this.byId.values()) {
      if (busy.has(entry.stream) || !entry.stream.hasHungUp) entry.usedAt = now;
      else if (now - entry.usedAt > idleMs) this.end(entry, "The session expired.");
    }
  }

  endAll(reason: string): void {
    for (const entry of this.byId.values()) this.end(entry, reason);
  }
}
