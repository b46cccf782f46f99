import { Crowd } from "../core/passing-through.js";
import type { Request } from "../core/request.js";

/** The requests that are being served, so that closing can end them and wait for their records. */
export class InFlight {
  private readonly requests = new Crowd<Request>();
  private readonly waiting: (() => void)[] = [];

  get all(): Crowd<Request> {
    return this.requests;
  }

  /** Returns the way to end it. */
  begin(request: Request): () => void {
    const leave = this.requests.add(request);
    return () => {
      leave();
      if (this.requests.size === 0) while (this.waiting.length > 0) this.waiting.pop()?.();
    };
  }

  drained(): Promise<void> {
    return this.requests.size === 0 ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }

  cancelAll(reason: string): void {
    for (const { caller } of this.requests) caller.cancellation.cancel(reason);
  }
}
