import type { Request } from "../core/request.js";

/** The requests that are being served, so that closing can end them and wait for their records. */
export class InFlight {
  private readonly requests = new Set<Request>();
  private readonly waiting: (() => void)[] = [];

  get all(): ReadonlySet<Request> {
    return this.requests;
  }

  begin(request: Request): void {
    this.requests.add(request);
  }

  end(request: Request): void {
    this.requests.delete(request);
    if (this.requests.size === 0) while (this.waiting.length > 0) this.waiting.pop()?.();
  }

  drained(): Promise<void> {
    return this.requests.size === 0 ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }

  cancelAll(reason: string): void {
    for (const { caller } of this.requests) caller.cancellation.cancel(reason);
  }
}
