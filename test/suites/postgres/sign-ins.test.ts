import { expect, test } from "vitest";
import { logOut } from "../../../src/identity/servers/login.js";
import { openConsole, REFUND, USERS, Visitor } from "../../console/site.js";
import { gatewayIn } from "../../identity/gateway.js";
import { setUp, times } from "../../identity/sign-in-site.js";
import { Workspace } from "../../support/workspace.js";
import { newStoreUrl, query } from "./server.js";

test("replicas share a server's sign-in, spend one refresh between them, and all see its logout", async () => {
  const store = newStoreUrl();
  const { server, space, vault, signIn, refreshes, call } = await setUp({}, { store });
  const { tokens } = await signIn("ana");
  const calls = [call, (await gatewayIn(space)).call, (await gatewayIn(space)).call];
  const everywhere = async () => (await Promise.all(calls.map((one) => times(5, () => one("mail_whoami"))))).flat();
  for (const round of [0, 1, 2]) {
    expect([await everywhere(), refreshes()]).toEqual([Array(15).fill("ana"), round]);
    server.expireTokens();
  }
  const stored = JSON.stringify(await query(store, "select * from documents"));
  expect([stored.includes("sign-in"), stored.includes(tokens.refresh)]).toEqual([true, false]);
  await logOut(vault());
  expect(await everywhere()).toEqual(Array(15).fill(expect.stringContaining("It asks for a sign-in")));
});

test("among three replicas a link works once, its session everywhere, and a yes given on one is spent on another", async () => {
  const space = new Workspace();
  const shop = space.scripted("shop", { tools: { refund: {} } });
  space.configure({
    store: newStoreUrl(),
    // As behind a balancer, where the cookie is not named after a port.
    http: { public_url: "https://tools.test" },
    users: USERS,
    servers: { shop: shop.entry },
    tools: { "shop/refund": REFUND },
  });
  const [one, other, third] = await times(3, () => openConsole(space));
  const link = await one.link("fin");
  const tries = await Promise.allSettled([one, other, one, other].map(({ address }) => Visitor.signIn(link, address)));
  const sessions = tries.flatMap((tried) => (tried.status === "fulfilled" ? [tried.value.headers] : []));
  expect(sessions).toHaveLength(1);
  const [here, there] = [one, other].map(({ address }) => new Visitor(address, sessions[0]));

  const { approval } = await one.call("ana", "shop_refund", { amount: 150 });
  expect((await here.get("approvals")).approvals).toMatchObject([{ id: approval }]);
  expect((await there.post(`approvals/${approval}/approve`)).body).toMatchObject({ state: "granted" });
  const repeat = async (replica) => (await replica.call("ana", "shop_refund", { amount: 150 })).status;
  expect([await repeat(third), await repeat(one), shop.calls().length]).toEqual(["completed", "pending", 1]);
  expect((await there.send("DELETE", "session", {})).status).toBeLessThan(300);
  expect((await here.send("GET", "approvals")).status).toBe(401);
});
