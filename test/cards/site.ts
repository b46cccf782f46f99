import { beforeAll } from "vitest";
import { outcomeOf } from "../support/clients.js";
import { connectHost, type ERAS, type HostOptions } from "../support/hosts.js";
import type { Script } from "../support/scripted.js";
import { type HttpGateway, Workspace } from "../support/workspace.js";

const MEMBERS = 60;
const tokenOf = (id: string): string => `a-token-for-tests-${id}`;

/**
 * One gateway process for a whole test file, in front of a scripted server named `shop` whose tools keep their names.
 * Each test joins as a user of its own, so limits, keys and approvals do not carry over.
 */
export function openSite(script: Script, { server, ...config }: { server?: object; [key: string]: unknown }) {
  const space = new Workspace();
  const shop = space.scripted("shop", script);
  const members = Array.from({ length: MEMBERS }, (_, n) => [`u${n}`, { token: tokenOf(`u${n}`), roles: ["member"] }]);
  const users = { ...Object.fromEntries(members), boss: { token: tokenOf("boss"), roles: ["boss"] } };
  space.configure({ users, servers: { shop: { ...shop.entry, prefix: "", risk: "write", ...server } }, ...config });
  let gateway: HttpGateway;
  let joined = 0;
  beforeAll(async () => {
    gateway = await space.serveHttp();
  });

  async function join(era: (typeof ERAS)[number], options: HostOptions & { user?: string; at?: HttpGateway } = {}) {
    const { user = `u${joined++}`, at = gateway, answer } = options;
    const host = await connectHost(era, at, { token: tokenOf(user), answer });
    const before = shop.calls().length;
    /** A call's code, or `completed`. */
    const code = async (name: string, args?: object) => outcomeOf(await host.call(name, args)).code ?? "completed";
    /** The arguments of each call that the server has received since this user joined. */
    const received = () => shop.calls().slice(before);
    return { ...host, user, code, received };
  }

  return { space, shop, join };
}

/** A scripted tool's definition with these parameters. */
export const taking = (properties: object, more: object = {}) => ({
  definition: { inputSchema: { type: "object", properties }, ...more },
});
