import { expect, test } from "vitest";
import { addressOf } from "../../../src/store/engine/postgres/address.js";
import { Listener } from "../../../src/store/engine/postgres/listener.js";
import { openStore } from "../../../src/store/open.js";
import { expectWhole, FIN, openSite } from "../../store/site.js";
import { newDatabaseUrl, newStoreUrl, POSTGRES, query, SERVER_URL } from "./server.js";

const open = (url: string) => openStore({ kind: "postgres", url });
const failureOf = (url: string) => open(url).then(() => "opened", String);

test("a URL that is wrong says how, and never shows the password", async () => {
  const { password } = new URL(SERVER_URL);
  const wrong = {
    "refused the sign-in": SERVER_URL.replace(password, `${password}x`),
    "Create it with createdb": `${SERVER_URL}_absent`,
    "percent-encode": SERVER_URL.replace(password, `a/${password}`),
    "small letters": `${SERVER_URL}?schema=a";drop`,
    "createdb -E UTF8": await newDatabaseUrl("encoding 'LATIN1' template template0"),
  };
  for (const [fix, url] of Object.entries(wrong)) {
    const failure = await failureOf(url);
    expect(failure).toContain(fix);
    expect(failure).not.toContain(password);
  }
});

test("a schema that holds other tables is left untouched", async () => {
  const url = newStoreUrl();
  await query(url, `create schema ${new URL(url).searchParams.get("schema")}; create table entries (id int)`);
  expect(await failureOf(url)).toContain("not Toolcard's");
  expect(await query(url, "select tablename from pg_tables where schemaname = current_schema")).toHaveLength(1);
});

test("a plain user needs only a schema of its own, whatever the database's defaults", async () => {
  const admin = await newDatabaseUrl();
  await query(admin, "create role plain login password 'p@ss/word'");
  await query(admin, "alter role plain set default_transaction_isolation = serializable");
  const url = admin.replace(/\/\/.*@/, "//plain:p%40ss%2Fword@");
  expect(await failureOf(url)).toContain("must own the store's schema");
  await query(admin, "create schema toolcard authorization plain");
  const store = await open(url);
  await store.switches.set("*", false, FIN);
  await expectWhole(store);
  await store.close();
});

test("each writer has a chain of its own", async () => {
  const { site, store } = await openSite(POSTGRES);
  for (const writer of [store, await site.open(), store]) await site.run(writer);
  const chains = await site.place.sql("select chain::int from entries where type = 'open' order by seq");
  expect(chains.map(({ chain }) => chain)).toEqual([1, 2, 1]);
});

test("a commit in one process wakes a waiter in another, also after its connections were cut", async () => {
  const { site, store } = await openSite(POSTGRES);
  const { url } = site.place.location as { url: string };
  const name = String(new URL(url).searchParams.get("schema"));
  let wakes = 0;
  const listener = new Listener(addressOf(`${url}&application_name=${name}`), () => wakes++);
  for (let round = 0; round < 2; round++) {
    // It wakes once when it has connected, and once for the commit.
    await expect.poll(() => listener.start() ?? wakes).toBe(2 * round + 1);
    await store.switches.set("*", false, FIN);
    await expect.poll(() => wakes).toBe(2 * round + 2);
    await query(url, `select pg_terminate_backend(pid) from pg_stat_activity where application_name = '${name}'`);
  }
  listener.close();
});
