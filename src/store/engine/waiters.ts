/** A death announces nothing, and news can come between a look and the wait, so nobody waits longer without looking. */
const LONGEST_WAIT_MS = 250;

/** Those who wait for the store to change. */
export class Waiters {
  private readonly waiting = new Set<() => void>();

  get any(): boolean {
    return this.waiting.size > 0;
  }

  wait(atMostMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.waiting.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.max(0, Math.min(atMostMs, LONGEST_WAIT_MS)));
      this.waiting.add(wake);
    });
  }

  wake(): void {
    for (const wake of this.waiting) wake();
  }
}
