import { StoreError } from "../../core/errors.js";
import type { StoreLocation } from "../../core/settings.js";
import type { Database } from "./database.js";
import { openSqlite } from "./sqlite/database.js";

export async function openDatabase(location: StoreLocation): Promise<Database> {
  if (location.kind === "sqlite") return openSqlite(location.path);
  throw new StoreError("This version cannot keep its store in PostgreSQL.");
}
