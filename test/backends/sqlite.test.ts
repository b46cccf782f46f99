import Database from "better-sqlite3";
import { Workspace } from "../support/workspace.js";
import { sqlCardsHold } from "./sql-contract.js";

sqlCardsHold((statements) => {
  const path = new Workspace().path("shop.db");
  new Database(path).exec(statements).close();
  return `sqlite:${path}`;
});
