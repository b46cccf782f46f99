import type { SqlBackend } from "../../core/backend.js";
import { type Json, type JsonObject, ownValue } from "../../core/json.js";
import type { Log } from "../../core/log.js";
import { sqlParameters } from "../../core/sql-parameters.js";
import { dataResult, errorResult, tooLarge } from "../deliveries.js";
import type { Delivery } from "../source.js";
import type { Work } from "../work.js";
import { PostgresDatabase } from "./postgres.js";
import type { Database } from "./query.js";
import { SqliteDatabase } from "./sqlite.js";

/** Runs `sql` cards. Cards on one database share its connections. */
export class SqlTools {
  private readonly databases = new Map<string, Database>();

  constructor(private readonly log: Log) {}

  async run(
    { database, query: text, maxRows }: SqlBackend,
    args: JsonObject,
    terms: { readonly reads: boolean; readonly maxBytes: number; readonly timeoutMs: number },
    work: Work,
  ): Promise<Delivery> {
    const values = sqlParameters(text).names.map((name): [string, Json] => [name, ownValue(args, name) ?? null]);
    const answer = await this.open(database).run({ text, values, maxRows, ...terms }, work);
    if ("refused" in answer)
      return errorResult(`The database refused the query, and nothing changed: ${answer.refused}`);
    if ("overflow" in answer) return tooLarge(`${maxRows} rows or ${terms.maxBytes} bytes`);
    return dataResult({ rows: answer.rows, changed: answer.changed });
  }

  async close(): Promise<void> {
    await Promise.all([...this.databases.values()].map((database) => database.close()));
  }

  private open(place: SqlBackend["database"]): Database {
    const key = place.engine === "sqlite" ? place.path : place.url;
    const database =
      this.databases.get(key) ??
      (place.engine === "sqlite" ? new SqliteDatabase(key, this.log) : new PostgresDatabase(key));
    this.databases.set(key, database);
    return database;
  }
}
