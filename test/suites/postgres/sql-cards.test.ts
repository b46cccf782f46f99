import { expect, test } from "vitest";
import { sqlCardsHold } from "../../backends/sql-contract.js";
import { openToolcard, said } from "../../library/open.js";
import { newDatabaseUrl, query, SERVER_URL } from "./server.js";

sqlCardsHold(async (statements) => {
  const url = await newDatabaseUrl();
  await query(url, statements);
  return url;
});

test.each([
  [SERVER_URL, "select :tag is null as n", "type of parameter :tag"],
  [SERVER_URL, "select :tag::text is null or 'a' = :tag as n", `{"n":true}`],
  [SERVER_URL.replace("@", "x@"), "select :tag::text", "refused the card's user or password"],
])("a card's faults are put in the card's own terms: %$", async (url, text, words) => {
  const card = { risk: "read", inputs: { tag: { type: "string" } }, sql: { url, query: text } };
  const toolcard = await openToolcard({ config: { tools: { q: card } } });
  expect(said(await toolcard.call("q", { tag: "a" }))).toContain(words);
});
