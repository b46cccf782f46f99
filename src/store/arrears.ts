import { messageOf, StoreError } from "../core/errors.js";
import type { Log } from "../core/log.js";

const RETRY_MS = 250;

/** Writes that failed but must still happen, such as a call's ending. Each has to be safe to do twice. */
export class Arrears {
  private readonly owed = new Set<() => Promise<void>>();
  private timer: NodeJS.Timeout | undefined;
  private paying: Promise<void> | undefined;
  private closed = false;

  constructor(private readonly log: Log) {}

  owe(write: () => Promise<void>): void {
    this.owed.add(write);
    this.schedule();
  }

  /** Tries once more, and then no longer. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await (this.paying ?? this.pay());
  }

  private schedule(): void {
    if (this.closed || this.timer || this.owed.size === 0) return;
    this.timer = setTimeout(async () => {
      this.paying = this.pay();
      await this.paying;
      this.paying = this.timer = undefined;
      this.schedule();
    }, RETRY_MS).unref();
  }

  private async pay(): Promise<void> {
    const attempts = [...this.owed].map(async (write) => {
      try {
        await write();
      } catch (error) {
        if (error instanceof StoreError) return;
        this.log.error(`A write to the store was given up: ${messageOf(error)}`);
      }
      this.owed.delete(write);
    });
    await Promise.all(attempts);
  }
}
