import type { Request } from "../core/request.js";

/** The requests that are being served, so that closing can end them and wait for their records. */
export class InFlight {
  private readonly requests = new Set<Request>();
  private emptied: (() => void) | undefined;

  get all(): ReadonlySet<Request> {
    return this.requests;
  }

  begin(request: Request): void {
    this.requests.add(request);
  }

  end(request: Request): void {
    this.requests.delete(request);
    if (this.requests.size === 0) this.emptied?.();
  }

  drained(): Promise<void> {
    return new Promise((resolve) => {
      this.emptied = resolve;
      if (this.requests.size === 0) resolve();
    });
  }

  cancelAll(reason: string): void {
    for (const { caller } of this.requests) caller.cancellation.cancel(reason);
  }
}
