import { useEffect, useRef, useState } from "preact/hooks";
import type { ApprovalView, SessionView } from "../../src/console/api/shapes.js";
import { get } from "../api.js";
import { type Live, useLive } from "../live.js";
import { ApprovalCard } from "../parts/approval-card.js";
import { Empty, Loaded, Page } from "../parts/layout.js";
import { linkTo, pathOf } from "../place.js";

export function Approvals({ inbox }: { readonly inbox: Live<{ approvals: ApprovalView[] }> }) {
  return (
    <Page title="Approvals" about="Calls that wait for a yes. New ones appear here by themselves.">
      <Loaded live={inbox}>{({ approvals }) => <Inbox waiting={approvals} />}</Loaded>
    </Page>
  );
}

/**
 * A card keeps its place once it is answered, here or elsewhere, and new ones come last. Otherwise another request's
 * button could slide under the finger.
 */
function Inbox({ waiting }: { readonly waiting: readonly ApprovalView[] }) {
  const seen = useRef(new Map<string, ApprovalView>()).current;
  const [, redraw] = useState({});
  const mineFirst = waiting.toSorted((a, b) => Number(b.mayAnswer) - Number(a.mayAnswer));
  for (const approval of mineFirst) if (!seen.has(approval.id)) seen.set(approval.id, approval);
  const remember = (approval: ApprovalView): void => {
    seen.set(approval.id, approval);
    redraw({});
  };
  if (seen.size === 0) {
    return (
      <Empty icon="check" title="Nothing waits for you">
        When a tool's card asks for a yes that you may give, the call and its arguments appear here.
      </Empty>
    );
  }
  const stillWaiting = new Set(waiting.map(({ id }) => id));
  return (
    <div class="inbox" aria-live="polite">
      {[...seen.values()].map((approval) => (
        <Kept key={approval.id} approval={approval} gone={!stillWaiting.has(approval.id)} remember={remember} />
      ))}
    </div>
  );
}

function Kept({
  approval,
  gone,
  remember,
}: {
  approval: ApprovalView;
  gone: boolean;
  remember(next: ApprovalView): void;
}) {
  const stale = gone && approval.state === "waiting";
  useEffect(() => {
    // If this fails the buttons stay, and pressing one says what became of the approval.
    if (stale) get<ApprovalView>(pathOf("approvals", approval.id)).then(remember, () => {});
  }, [stale]);
  return <ApprovalCard approval={approval} answered={remember} />;
}

/** Where the links in a pending result and in the webhook lead. */
export function OneApproval({ id, session }: { readonly id: string; readonly session: SessionView }) {
  const live = useLive<ApprovalView>(pathOf("approvals", id), 2000);
  const story = session.admin && live.data && <a href={linkTo("activity", live.data.call)}>See the call that asked</a>;
  return (
    <Page title="Approval" about={story} back={["All approvals", linkTo("approvals")]}>
      <Loaded live={live}>
        {(approval) => (
          <div class="inbox">
            <ApprovalCard approval={approval} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
