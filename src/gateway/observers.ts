import type { PipelineEvents } from "../pipeline/parts.js";

/** Passes the pipeline's events to everyone who listens. */
export class Observers implements PipelineEvents {
  private listeners: readonly Partial<PipelineEvents>[] = [];

  add(events: Partial<PipelineEvents>): () => void {
    this.listeners = [...this.listeners, events];
    return () => {
      this.listeners = this.listeners.filter((other) => other !== events);
    };
  }

  readonly approvalAsked: PipelineEvents["approvalAsked"] = (approval, recorded) => {
    for (const listener of this.listeners) listener.approvalAsked?.(approval, recorded);
  };

  readonly taskEnded: PipelineEvents["taskEnded"] = (task) => {
    for (const listener of this.listeners) listener.taskEnded?.(task);
  };

  readonly callEnded: PipelineEvents["callEnded"] = (opening, outcome, ms) => {
    for (const listener of this.listeners) listener.callEnded?.(opening, outcome, ms);
  };
}
