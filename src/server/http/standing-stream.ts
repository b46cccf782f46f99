import type { StandingChannel } from "../legacy/session.js";
import type { Responder } from "./responder.js";

/** A client opens its stream just after its handshake, which is also when a server asks for its roots. */
const OPENING_MS = 2000;
const MAX_KEPT = 100;

/** A legacy session's GET stream, across the times when it has none. */
export class StandingStream implements StandingChannel {
  private responder: Responder | undefined;
  private readonly kept = new Set<string>();
  private readonly waiting = new Set<() => void>();

  get hasHungUp(): boolean {
    return !this.responder || this.responder.hasHungUp;
  }

  /** A new stream replaces the old, which may be dead without our knowing. */
  adopt(responder: Responder): void {
    this.close();
    this.responder = responder;
    responder.keepAlive();
    for (const text of this.kept) responder.send(text);
    this.kept.clear();
  }

  send(text: string): boolean {
    return this.responder?.send(text) ?? false;
  }

  sendOrKeep(text: string): void {
    if (!this.send(text) && this.kept.size < MAX_KEPT) this.kept.add(text);
  }

  async opened(): Promise<void> {
    if (!this.hasHungUp) return;
    await new Promise<void>((wake) => {
      const done = (): void => {
        clearTimeout(timer);
        this.waiting.delete(done);
        wake();
      };
      const timer = setTimeout(done, OPENING_MS);
      this.waiting.add(done);
    });
  }

  close(): void {
    this.responder?.end();
    this.responder = undefined;
    for (const done of this.waiting) done();
  }
}
