import { type Outlet, UNREAD_LIMIT } from "../exchange.js";

/** Takes the ends of a batch's `expected` requests, and gives their answers as one array. */
export class BatchOutlet implements Outlet {
  private readonly answers: string[] = [];
  private size = 0;

  constructor(
    private readonly outlet: Outlet,
    private expected: number,
  ) {}

  get hasHungUp(): boolean | undefined {
    return this.outlet.hasHungUp;
  }

  get isSwamped(): boolean | undefined {
    return this.size > UNREAD_LIMIT || this.outlet.isSwamped;
  }

  send(text: string): boolean {
    return this.outlet.send(text);
  }

  end(answer?: string): void {
    if (answer !== undefined) this.answers.push(answer);
    this.size += answer?.length ?? 0;
    if (--this.expected === 0) this.outlet.end(this.answers.length > 0 ? `[${this.answers.join(",")}]` : undefined);
  }
}
