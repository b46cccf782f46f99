import { LONGEST_TIMER_MS } from "../../../core/waiting.js";

export type Expiry = "silence" | "deadline";

/** A call's timeout and deadline on one timer. Progress only notes the time; the timer looks at it when it fires. */
export class CallClock {
  private heardAt = performance.now();
  private readonly deadlineAt: number;
  private pauses = 0;
  private timer: NodeJS.Timeout;

  constructor(
    private readonly timeoutMs: number,
    deadlineMs: number,
    private readonly expired: (expiry: Expiry) => void,
  ) {
    this.deadlineAt = this.heardAt + deadlineMs;
    this.timer = this.wake(Math.min(timeoutMs, deadlineMs));
  }

  heard(): void {
    this.heardAt = performance.now();
  }

  pause(): void {
    this.pauses++;
  }

  resume(): void {
    this.pauses--;
    this.heard();
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private wake(ms: number): NodeJS.Timeout {
    return setTimeout(CallClock.look, Math.min(Math.ceil(ms), LONGEST_TIMER_MS), this);
  }

  private static look(clock: CallClock): void {
    const now = performance.now();
    const silentAt = (clock.pauses > 0 ? now : clock.heardAt) + clock.timeoutMs;
    if (now >= clock.deadlineAt) clock.expired("deadline");
    else if (now >= silentAt) clock.expired("silence");
    else clock.timer = clock.wake(Math.min(silentAt, clock.deadlineAt) - now);
  }
}
