import type { Returns } from "../../core/card.js";
import type { ServerSettings } from "../../core/settings.js";
import type { Tool } from "../../core/tool.js";
import type { Finding, Survey } from "./finding.js";

/** The flow rule asks only once both marks are set, so it needs something that sends and something with each mark. */
export function flowFindings({ settings, tools }: Survey): Finding[] {
  const marked = [
    ...settings.cards.map(({ returns }) => returns),
    ...settings.servers.map(({ resources }) => resources || undefined).map((resources) => resources?.returns),
  ];
  const unmarked = (["untrusted", "private"] as const).filter((mark) => !marked.some((returns) => returns?.[mark]));
  const sender = settings.cards.find(({ sends }) => sends);
  if (!sender) {
    const lacking = unmarked.length === 2 ? "Nothing is marked untrusted, private or sends" : "No card has sends";
    const message = `${lacking}, so the flow rule never asks before data could leave.`;
    return [{ severity: "note", rule: "flow-unused", subject: "flow", message }];
  }
  if (unmarked.length === 0) return [];
  return [
    {
      severity: "warning",
      rule: "flow-unmarked",
      subject: "flow",
      place: settings.locate(["tools", sender.key, "sends"]),
      message: `These tools have "sends", but nothing is marked ${unmarked.join(" or ")}, so they never ask on that account. Set ${unmarked.map((mark) => `"returns.${mark}"`).join(" and ")} on what reads such data.`,
      tools: tools.filter(({ card }) => card.sends).map(({ id }) => id),
    },
  ];
}

/** A server's resources can show what the cards of its tools hold back. */
export function resourceFindings({ settings, tools }: Survey, servers: readonly ServerSettings[]): Finding[] {
  return servers.flatMap(({ name, who, resources }): Finding[] => {
    if (resources === false) return [];
    const own = tools.filter(({ server }) => server === name);
    const bypassed = own.filter(
      (tool) =>
        (resources.rules.length === 0 && limitsReach(tool, who === undefined ? 0 : 1)) ||
        filtersMore(tool.card.returns, resources.returns),
    );
    if (bypassed.length === 0) return [];
    return [
      {
        severity: "warning",
        rule: "resources-uncovered",
        subject: name,
        place: settings.locate(["servers", name]),
        message: `Server "${name}" also offers resources, which no card covers, so a read may reach what the cards of these tools hold back. Set "resources: false" on it, or give its "resources" rules and returns.`,
        tools: bypassed.map(({ id }) => id),
      },
    ];
  });
}

function limitsReach({ card, risk }: Tool, serverWhos: number): boolean {
  const narrowed = card.rules.length + Object.keys({ ...card.bind, ...card.inputs }).length > 0;
  return narrowed || card.hidden || risk === "restricted" || card.who.length > serverWhos;
}

function filtersMore(tool: Returns, resources: Returns): boolean {
  const shapes = ({ pick, omit }: Returns): boolean => pick !== undefined || omit.length > 0;
  const marksMore = (tool.untrusted && !resources.untrusted) || (tool.private && !resources.private);
  return marksMore || (shapes(tool) && !shapes(resources));
}
