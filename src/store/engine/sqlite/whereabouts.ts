import { statSync } from "node:fs";
import { Unreachable } from "../database.js";

/** Less than any other process takes to start and write to a new store. */
const TRUSTED_MS = 50;

/** An open file lives on when its name is removed, but no other process can then read its record or disable a tool. */
export class Whereabouts {
  private readonly identity: string | undefined;
  private seenAt = performance.now();

  constructor(private readonly path: string) {
    this.identity = this.identityNow();
  }

  /** Throws unless the path still leads to the file that was opened. */
  confirm(): void {
    const now = performance.now();
    if (now - this.seenAt < TRUSTED_MS) return;
    if (this.identityNow() !== this.identity) {
      throw new Unreachable(
        `The store ${this.path} was removed, moved or replaced while this process had it open. Restart Toolcard.`,
      );
    }
    this.seenAt = now;
  }

  private identityNow(): string | undefined {
    try {
      const { dev, ino } = statSync(this.path, { bigint: true });
      return `${dev} ${ino}`;
    } catch {
      return undefined;
    }
  }
}
