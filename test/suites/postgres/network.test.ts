import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { expect, test } from "vitest";
import { charging, expectWhole, FIN, keyed, recorded, Site, sumLimit, TIER } from "../../store/site.js";
import { defer } from "../../support/cleanup.js";
import { POSTGRES } from "./server.js";

/** A store behind a relay, which can treat the next commit badly. */
async function behindRelay() {
  const place = POSTGRES();
  const url = new URL((place.location as { url: string }).url);
  const port = Number(url.port);
  const relay = { atCommit: undefined as "lose the answer" | "go silent" | undefined };
  const sockets: Socket[] = [];
  const server = createServer((client) => {
    const database = connect(port, "127.0.0.1");
    for (const socket of [client, database]) socket.on("error", () => {});
    sockets.push(client, database);
    database.pipe(client);
    client.on("data", (bytes) => {
      const fault = bytes.includes("refund") && bytes.includes("commit\0") ? relay.atCommit : undefined;
      if (fault) {
        relay.atCommit = undefined;
        database.unpipe(client);
      }
      if (fault === "lose the answer") database.once("data", () => client.destroy()).resume();
      // In silence the server is told nothing, not even of the close, so its transaction keeps its locks.
      if (fault !== "go silent") database.write(bytes);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  url.port = String((server.address() as AddressInfo).port);
  const site = new Site({ ...place, location: { kind: "postgres", url: url.href } });
  return { relay, site, store: await site.open() };
}

const TERMS = { ...keyed("k"), ...charging(sumLimit(100), 100), asks: [TIER] };

test("an admission whose commit is never confirmed is refused, and its key, sum and yes are given back", async () => {
  const { relay, site, store } = await behindRelay();
  await store.approvals.answer(await site.ask(store), true, FIN);
  relay.atCommit = "lose the answer";
  await expect(site.admit(store, TERMS)).rejects.toThrow("cannot be reached");
  await expect.poll(() => recorded(store)).toMatchObject([{ code: "store_unavailable", freed: true }]);
  await site.run(store, TERMS);
  await expectWhole(store);
});

test("a connection that goes silent in a transaction is given up on both sides", async () => {
  const { relay, site, store } = await behindRelay();
  await store.approvals.answer(await site.ask(store), true, FIN);
  relay.atCommit = "go silent";
  await expect(site.admit(store, TERMS)).rejects.toThrow("no answer in 10 s");
  await expect.poll(() => site.admit(store, TERMS).catch(String)).toMatchObject({ kind: "admitted" });
  expect(await recorded(store)).toHaveLength(1);
  await expectWhole(store);
});
