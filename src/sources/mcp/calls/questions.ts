import type { Cancellation } from "../../../core/cancellation.js";
import { RPC } from "../../../core/errors.js";
import { isObject, type Json, type JsonObject, ownValue } from "../../../core/json.js";
import { Payload } from "../../../core/payload.js";
import type { InputRequest, Reply } from "../../../core/request.js";

interface Question {
  readonly request: InputRequest;
  readonly withdrawn: Cancellation;
  readonly answer: (reply: Reply) => void;
}

export function refusal(message: string, code: number = RPC.invalidRequest): Reply {
  return { error: { code, message } };
}

/** What a legacy server has asked during one call, and has no answer to yet. */
export class Questions {
  private readonly open = new Map<string, Question>();
  private count = 0;

  get size(): number {
    return this.open.size;
  }

  /** Resolves with the answer: from `direct` if the client can be asked at once, or else from a later round. */
  add(request: InputRequest, withdrawn: Cancellation, direct: Promise<Reply> | undefined): Promise<Reply> {
    const key = `input-${++this.count}`;
    return new Promise((resolve) => {
      const answer = (reply: Reply): void => {
        this.open.delete(key);
        resolve(reply);
      };
      this.open.set(key, { request, withdrawn, answer });
      withdrawn.onCancel(() => answer(refusal(withdrawn.reason ?? "The request was withdrawn.")));
      void direct?.then(answer);
    });
  }

  asInputRequests(): JsonObject {
    return Object.fromEntries([...this.open].map(([key, { request }]) => [key, request]));
  }

  /** A question that `responses` leaves out stays open, and is asked again. */
  takeResponses(responses: Json | undefined): void {
    if (!isObject(responses)) return;
    for (const [key, { answer }] of this.open) {
      const response = ownValue(responses, key);
      if (isObject(response)) answer({ result: Payload.of(response) });
    }
  }

  withdrawAll(): void {
    for (const { withdrawn } of this.open.values()) withdrawn.cancel("The call that this belongs to has ended.");
  }
}
