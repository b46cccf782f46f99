import { sqlCardsHold } from "../../backends/sql-contract.js";
import { newDatabaseUrl, query } from "./server.js";

sqlCardsHold(async (statements) => {
  const url = await newDatabaseUrl();
  await query(url, statements);
  return url;
});
