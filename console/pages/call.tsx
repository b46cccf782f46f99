import type { CallStory } from "../../src/console/api/shapes.js";
import { post } from "../api.js";
import { useLive } from "../live.js";
import { Confirm } from "../parts/controls.js";
import { EntryTable } from "../parts/entry-table.js";
import { Facts, Loaded, Page, Panel } from "../parts/layout.js";
import { Arguments, Badge, Code, Reasons, Text } from "../parts/text.js";
import { linkTo, pathOf } from "../place.js";
import { spaced, took } from "../wording.js";

/** One call's whole story. */
export function Call({ id }: { readonly id: string }) {
  const live = useLive<CallStory>(pathOf("activity", id), 10_000);
  const about = live.data && (
    <>
      <Badge>{live.data.status}</Badge> {new Date(live.data.time).toLocaleString()}
    </>
  );
  return (
    <Page title={live.data?.tool ?? "Call"} about={about} back={["Activity", linkTo("activity")]}>
      <Loaded live={live}>
        {(call) => (
          <>
            {call.status === "unknown" && <Resolve id={id} />}
            <div class="columns">
              <div class="stack">
                <Panel title="What happened">
                  <Course {...call} />
                </Panel>
                <Panel title="On the record">
                  <Recorded {...call} />
                </Panel>
              </div>
              <div class="stack">
                <Panel
                  title="Arguments"
                  about={
                    call.omitted?.length ? (
                      <Text>{`Kept out of the record: ${call.omitted.join(", ")}`}</Text>
                    ) : undefined
                  }
                >
                  <Arguments args={call.args} bound={call.bound} />
                </Panel>
                {call.lookup && Object.keys(call.lookup).length > 0 && (
                  <Panel title="What the rules looked up">
                    <Code value={call.lookup} />
                  </Panel>
                )}
                {call.result && (
                  <Panel title="Result">
                    <Code value={call.result} />
                  </Panel>
                )}
              </div>
            </div>
            {call.calls.length > 0 && (
              <>
                <h2>Calls that it made</h2>
                <EntryTable entries={call.calls} />
              </>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Resolve({ id }: { readonly id: string }) {
  const resolve = (ran: boolean) => () => post(`${pathOf("activity", id)}/resolve`, { ran });
  return (
    <Panel
      title="Did this call take effect?"
      about="It was sent, and no answer came. Check in the system behind the tool, then say what you found."
    >
      <div class="row">
        <Confirm label="It ran" question="Settle this call as run?" act={resolve(true)}>
          It keeps its once key and its share of each limit.
        </Confirm>
        <Confirm label="It did not run" question="Settle this call as not run?" act={resolve(false)}>
          Its once key and its sums are freed, so the same call can run again.
        </Confirm>
      </div>
    </Panel>
  );
}

function Course(call: CallStory) {
  const { caller, route, parent, verdict, reasons, observed, approval, approver, repeats, status, code, settledBy } =
    call;
  const who = `${caller.id}${caller.tenant === undefined ? "" : ` of ${caller.tenant}`}`;
  const answerer = approval?.answeredBy?.id ?? approver;
  return (
    <ol class="course">
      <li>
        <strong>
          <Text>{`Called by ${who}`}</Text>
        </strong>
        <p class="muted">
          {parent ? (
            <>
              As a {route} of <a href={linkTo("activity", parent)}>another call</a>
            </>
          ) : (
            `Via ${route}`
          )}
        </p>
      </li>
      {repeats && (
        <li>
          <strong>
            Given the outcome of <a href={linkTo("activity", repeats)}>an earlier call</a>
          </strong>
        </li>
      )}
      {verdict && (
        <li>
          <strong>Decided</strong> <Badge>{verdict}</Badge>
          {reasons.length > 0 && <Reasons reasons={reasons} />}
        </li>
      )}
      {observed.length > 0 && (
        <li>
          <strong>Only observed</strong>
          <Reasons reasons={observed} />
        </li>
      )}
      {(approval || approver) && (
        <li>
          <strong>{approval ? <a href={linkTo("approvals", approval.id)}>Approval</a> : "Approval"}</strong>{" "}
          <Badge>{approval?.state ?? "used"}</Badge>
          {answerer && (
            <p class="muted">
              <Text>{`Answered by ${answerer}${approval?.note ? `: ${approval.note}` : ""}`}</Text>
            </p>
          )}
        </li>
      )}
      <li>
        <strong>Outcome</strong> <Badge>{status}</Badge>{" "}
        <span class="muted">
          {code && `${spaced(code)} · `}
          {took(call.ms)}
        </span>
        {call.message && (
          <p class="muted">
            <Text lines>{call.message}</Text>
          </p>
        )}
      </li>
      {settledBy && (
        <li>
          <strong>
            <Text>
              {settledBy === "late_answer"
                ? "Settled by a late answer"
                : `Settled by ${settledBy.id}, via ${settledBy.via}`}
            </Text>
          </strong>
        </li>
      )}
      {call.freed && (
        <li>
          <strong>Its once key and its sums were freed</strong>
        </li>
      )}
    </ol>
  );
}

function Recorded({ id, kind, tool, risk, caller, rule, config, definition, resultDigest }: CallStory) {
  const digest = (text?: string) => text && <code title={text}>{text.slice(0, 16)}</code>;
  const facts = {
    Call: <code>{id}</code>,
    Tool: kind === "tool" && risk && (
      <>
        <a href={linkTo("tools", tool)}>
          <Text>{tool}</Text>
        </a>{" "}
        <Badge>{risk}</Badge>
      </>
    ),
    Roles: caller.roles.join(", "),
    Rule: rule,
    Config: digest(config),
    Definition: digest(definition),
    Result: digest(resultDigest),
  };
  return <Facts facts={facts} />;
}
