import type { Outlet } from "../exchange.js";

/** Takes the ends of a batch's `expected` requests, and gives their answers as one array. */
export class BatchOutlet implements Outlet {
  private readonly answers: string[] = [];

  constructor(
    private readonly outlet: Outlet,
    private expected: number,
  ) {}

  get hasHungUp(): boolean | undefined {
    return this.outlet.hasHungUp;
  }

  send(text: string): boolean {
    return this.outlet.send(text);
  }

  end(answer?: string): void {
    if (answer !== undefined) this.answers.push(answer);
    if (--this.expected === 0) this.outlet.end(this.answers.length > 0 ? `[${this.answers.join(",")}]` : undefined);
  }
}
