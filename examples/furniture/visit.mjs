// The store in process: the program makes a call as a model would, and asks the shopper in a dialog of its own.
//
//     node visit.mjs
import { createInterface } from "node:readline/promises";
import { openDatabase } from "./database.mjs";
import { openShop } from "./shop.mjs";

const shop = await openShop(openDatabase());
const asAna = { user: "ana" };
const addSofa = () => shop.call("add_to_cart", { sku: "harbor-grey" }, asAna);

let outcome = await addSofa();
if (outcome.status === "pending") {
  const { id, show } = (await shop.approvals()).find(({ id }) => id === outcome.approval);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${show} [y/N] `);
  terminal.close();
  await (/^y(es)?$/i.test(answer.trim()) ? shop.approve(id, asAna) : shop.reject(id, asAna));
  outcome = await addSofa();
}
console.log(`${outcome.status}: ${outcome.result.content[0].text}`);
await shop.close();
