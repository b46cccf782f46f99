import { newRandomId } from "../../../core/ids.js";
import type { User } from "../../../core/user.js";
import type { RunningCall } from "./running-call.js";

const PREFIX = "toolcard-parked";
const PARKED_MS = 600_000;

/** Calls that still run in a legacy server while a modern client fetches the input that they wait for. */
export class Parking {
  private readonly spaces = new Map<string, { readonly call: RunningCall; readonly timer: NodeJS.Timeout }>();

  constructor(private readonly capacity: number) {}

  get full(): boolean {
    return this.spaces.size >= this.capacity;
  }

  static isPointer(state: unknown): state is string {
    return typeof state === "string" && state.startsWith(PREFIX);
  }

  /** Returns a pointer to the call that works once. */
  park(call: RunningCall): string {
    const pointer = newRandomId(PREFIX);
    const timer = setTimeout(() => this.take(pointer, call.errand.user)?.forsake(), PARKED_MS).unref();
    this.spaces.set(pointer, { call, timer });
    return pointer;
  }

  take(pointer: string, user: User): RunningCall | undefined {
    const space = this.spaces.get(pointer);
    if (space?.call.errand.user.id !== user.id) return undefined;
    this.spaces.delete(pointer);
    clearTimeout(space.timer);
    return space.call;
  }
}
