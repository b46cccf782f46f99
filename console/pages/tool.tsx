import type { SessionView, ToolDetail } from "../../src/console/api/shapes.js";
import { useLive } from "../live.js";
import { Loaded, Page, Panel, Problem } from "../parts/layout.js";
import { SwitchButton } from "../parts/switch-button.js";
import { Badge, Code, Text } from "../parts/text.js";
import { TryForm } from "../parts/try-form.js";
import { UserPicker } from "../parts/user-picker.js";
import { linkTo, pathOf, type Query } from "../place.js";
import { Standing } from "./tools.js";

export function ToolPage({
  id,
  query,
  session,
}: {
  readonly id: string;
  readonly query: Query;
  readonly session: SessionView;
}) {
  const { user = session.user.id } = query;
  const live = useLive<ToolDetail>(pathOf("tools", id, { user }), 10_000);
  const { data } = live;
  const about = data && (
    <>
      <Badge>{data.risk}</Badge> <Standing {...data} />
    </>
  );
  const actions = (
    <>
      <UserPicker value={user} onChange={(next) => location.replace(linkTo("tools", id, { user: next }))} />
      <a class="button" href={linkTo("activity", undefined, { tool: id })}>
        Its calls
      </a>
      {data && <SwitchButton pattern={id} disabled={data.disabled} />}
    </>
  );
  return (
    <Page title={id} about={about} actions={actions} back={["Tools", linkTo("tools", undefined, { user: query.user })]}>
      <Loaded live={live}>
        {(tool) => (
          <>
            <Problem text={tool.fault} />
            <div class="columns">
              <div class="stack">
                <Panel
                  title="Its card"
                  about={
                    <Text>
                      {tool.cards.length > 0 ? `Merged from ${tool.cards.join(", ")}` : "No card matches this tool."}
                    </Text>
                  }
                >
                  <Code value={tool.card} />
                </Panel>
                {tool.findings.length > 0 && <Findings {...tool} />}
              </div>
              <div class="stack">
                {tool.listed && (
                  <TryForm
                    key={user}
                    listed={tool.listed}
                    user={user}
                    mayRun={session.operator || user === session.user.id}
                  />
                )}
                <Panel title={`What the model of ${user} sees`}>
                  {tool.listed ? <Code value={tool.listed} /> : <Unseen {...tool} />}
                </Panel>
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Findings({ findings }: ToolDetail) {
  return (
    <Panel title="Lint" about="What may make a model misuse this tool.">
      <ul class="findings">
        {findings.map(({ rule, severity, message, fix }) => (
          <li key={`${rule} ${message}`}>
            <Badge>{severity}</Badge> <Text>{message}</Text> <code>{rule}</code>
            <p class="muted">
              <Text>{fix}</Text>
            </p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Unseen({ quarantined, hidden }: ToolDetail) {
  if (quarantined)
    return (
      <p class="muted">
        Nothing, until its definition is <a href={linkTo("servers")}>accepted</a>.
      </p>
    );
  const why = hidden ? "Only lookups and steps can call a hidden tool." : "To this user, the tool does not exist.";
  return <p class="muted">Nothing. {why}</p>;
}
