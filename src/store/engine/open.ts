import type { StoreLocation } from "../../core/settings.js";
import type { Database } from "./database.js";
import { openSqlite } from "./sqlite/database.js";

export async function openDatabase(location: StoreLocation): Promise<Database> {
  if (location.kind === "sqlite") return openSqlite(location.path);
  const { openPostgres } = await import("./postgres/database.js");
  return openPostgres(location.url);
}
