import { visibleLine } from "../core/visible-text.js";
import { userNamed } from "../identity/users.js";
import { answerApproval } from "../pipeline/answer-approval.js";
import { printApproval } from "./approval-view.js";
import { type UserOptions, withStore } from "./open.js";
import { print, printJson } from "./output.js";

/** `approve` and `reject`. */
export function answer(options: UserOptions, id: string, yes: boolean, note?: string): Promise<number> {
  return withStore(options, async (store, settings) => {
    const approver = userNamed(settings, options.user);
    const around = { store, settings, now: Date.now };
    const approval = await answerApproval({ id: id.trim(), yes, approver, via: "cli", note }, around);
    if (options.json) printJson({ id: approval.id, state: approval.state, approver: approver.id });
    else {
      printApproval(approval);
      const next = yes ? "The call runs once, when its caller repeats it." : "The call will not run.";
      print(visibleLine(`${yes ? "Approved" : "Rejected"} by ${approver.id}. ${next}`));
    }
    return 0;
  });
}
