import type { ToolRow } from "../../src/console/api/shapes.js";
import { TIERS, type Tier } from "../../src/core/card.js";
import { useLive } from "../live.js";
import { Search } from "../parts/controls.js";
import { Empty, Loaded, Page } from "../parts/layout.js";
import { Badge, Text } from "../parts/text.js";
import { UserPicker } from "../parts/user-picker.js";
import { linkTo, pathOf, type Query } from "../place.js";

const CONTROLS: Record<Tier, string> = {
  read: "Runs, and changes nothing",
  draft: "Runs within its rules; nothing counts until someone acts on it",
  write: "Runs within its rules",
  guarded: "Runs within rules or limits of its own",
  approval: "Always asks",
  restricted: "Exists only for named users, and always asks",
};
const SHOWN_IN_A_TIER = 120;

export function Tools({ query: { user, q = "" } }: { readonly query: Query }) {
  const live = useLive<{ tools: ToolRow[] }>(pathOf("tools", undefined, { user }), 10_000);
  const go = (change: Query): void => location.replace(linkTo("tools", undefined, { user, q, ...change }));
  const matches = ({ id, name, summary }: ToolRow): boolean =>
    `${id} ${name} ${summary}`.toLowerCase().includes(q.toLowerCase());
  return (
    <Page title="Tools" about="Everything behind the gateway, by tier.">
      <search class="row">
        <Search main label="Search tools" value={q} onChange={(text) => go({ q: text })} />
        <UserPicker value={user} onChange={(id) => go({ user: id })} />
      </search>
      <Loaded live={live}>
        {({ tools }) => {
          const found = tools.filter(matches);
          if (found.length > 0)
            return TIERS.map((tier) => (
              <TierList key={tier} tier={tier} user={user} tools={found.filter(({ risk }) => risk === tier)} />
            ));
          return tools.length > 0 ? (
            <Empty icon="tools" title="No tool matches">
              Search looks at ids, names and the start of each description.
            </Empty>
          ) : (
            <Empty icon="tools" title="No tools yet">
              Add a server to the config, or <a href={linkTo("servers")}>see whether one is down</a>.
            </Empty>
          );
        }}
      </Loaded>
    </Page>
  );
}

function TierList({
  tier,
  tools,
  user,
}: {
  readonly tier: Tier;
  readonly tools: readonly ToolRow[];
  readonly user?: string;
}) {
  if (tools.length === 0) return null;
  return (
    <section class="tier">
      <div class="row">
        <h2>
          <Badge>{tier}</Badge>
        </h2>
        <span class="muted">{CONTROLS[tier]}</span>
      </div>
      <div class="tiles">
        {tools.slice(0, SHOWN_IN_A_TIER).map((tool) => (
          <a key={tool.id} class={tool.visible ? "panel" : "panel unseen"} href={linkTo("tools", tool.id, { user })}>
            <span class="row">
              <strong>
                <Text>{tool.id}</Text>
              </strong>{" "}
              <Standing {...tool} />
            </span>
            <span class="muted summary">
              <Text>{tool.summary.replace(/\s+/g, " ")}</Text>
            </span>
          </a>
        ))}
      </div>
      {tools.length > SHOWN_IN_A_TIER && (
        <p class="muted">And {tools.length - SHOWN_IN_A_TIER} more. Search to find them.</p>
      )}
    </section>
  );
}

/** Why a tool cannot be called, if it cannot. */
export function Standing({ disabled, quarantined, hidden, visible, fault }: ToolRow) {
  return (
    <>
      {disabled && <Badge>disabled</Badge>}
      {fault && <Badge tone="bad">card fault</Badge>}
      {!visible && <Badge>{quarantined ? "quarantined" : hidden ? "hidden" : "not for this user"}</Badge>}
    </>
  );
}
