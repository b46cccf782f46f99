import { expect, test } from "vitest";
import { RawHttpClient } from "../support/clients.js";
import { Workspace } from "../support/workspace.js";

test("neither one user nor one stuck server can take all the calls in flight", async () => {
  const space = new Workspace();
  const [stuck, well] = [
    space.scripted("stuck", { tools: { t: { hang: true } } }),
    space.scripted("well", { tools: { t: {} } }),
  ];
  space.configure({
    bounds: { calls_in_flight: 4 },
    users: { ana: { token: "ana-token" }, ben: { token: "ben-token" } },
    servers: { stuck: { ...stuck.entry, risk: "read" }, well: { ...well.entry, risk: "read" } },
  });
  const gateway = await space.serveHttp("--drain", "0s");
  const call = (user, name) => new RawHttpClient(gateway, { token: `${user}-token` }).request("tools/call", { name });
  for (let made = 0; made < 3; made++) call("ana", "stuck_t").catch(() => {});
  await expect.poll(() => stuck.calls()).toHaveLength(3);

  expect((await call("ana", "well_t")).error.message).toMatch(/^3 calls of this user/);
  expect((await call("ben", "stuck_t")).error.message).toMatch(/^3 calls to this tool's server/);
  expect((await call("ben", "well_t")).result.structuredContent).toEqual({});
});
