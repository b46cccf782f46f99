import { createRequire } from "node:module";
import type * as Pg from "pg";
import { messageOf } from "../../core/errors.js";
import { ExactNumber, isObject, type Json, parseJson, readNumber, stringifyJson } from "../../core/json.js";
import { sqlParameters } from "../../core/sql-parameters.js";
import type { Work } from "../work.js";
import { type Database, type Query, type QueryAnswer, Rows, refuseTwinColumns } from "./query.js";

export class PostgresDatabase implements Database {
  private readonly pg: typeof Pg = createRequire(import.meta.url)("pg");
  private readonly pool: Pg.Pool;

  constructor(url: string) {
    const types = { getTypeParser: (oid: number) => parserFor(oid, this.pg) } as Pg.CustomTypesConfig;
    this.pool = new this.pg.Pool({
      connectionString: url,
      types,
      connectionTimeoutMillis: 10_000,
      allowExitOnIdle: true,
    });
    // The pool drops a broken connection by itself, and a query in flight rejects.
    this.pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  async run(query: Query, work: Work): Promise<QueryAnswer> {
    const client = await this.pool.connect().catch((error) => {
      if (/^28/.test(error.code)) throw new Error("The database refused the card's user or password. Tell the user.");
      throw new Error(`The database could not be reached (${error.code ?? messageOf(error)}).`);
    });
    // Closing the connection rolls back whatever it had begun.
    const drop = (): void => void client.end();
    work.signal.addEventListener("abort", drop);
    let isClean = false;
    try {
      work.signal.throwIfAborted();
      // A little longer than ours, so that the server stops the work and the caller still hears `timeout`.
      const timeoutMs = Math.min(Math.ceil(query.timeoutMs) + 500, 2 ** 31 - 1);
      await client.query(`BEGIN ${query.reads ? "READ ONLY" : ""}; SET LOCAL statement_timeout = ${timeoutMs}`);
      work.sent = true;
      const answer = await this.gather(client, query);
      if (query.reads && "overflow" in answer) return answer;
      await client.query(query.reads || "refused" in answer ? "ROLLBACK" : "COMMIT");
      isClean = true;
      return answer;
    } catch (error) {
      // Classes 08 and 57 are a lost connection and a server going down, which say nothing of the outcome.
      if (error instanceof this.pg.DatabaseError && !/^(08|57)/.test(error.code ?? ""))
        return { refused: error.message.replace(/\$(\d+)/g, (place, at) => nameAt(query, Number(at)) ?? place) };
      throw error;
    } finally {
      work.signal.removeEventListener("abort", drop);
      client.release(!isClean);
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private gather(client: Pg.PoolClient, query: Query): Promise<QueryAnswer> {
    const rows = new Rows(query);
    // The extended protocol takes one statement only, so nothing can end the read-only transaction and go on.
    const config = { text: sqlParameters(query.text).numbered, queryMode: "extended" };
    const values = query.values.map(([, value]) => toPostgres(value));
    return new Promise((resolve, reject) => {
      client
        .query(new this.pg.Query({ ...config, values }))
        .on("row", (row) => {
          rows.add(row);
          if (rows.overflowed && query.reads) resolve(rows.answer());
        })
        .on("error", reject)
        .on("end", ({ fields, rowCount }) => {
          const changed = fields.length === 0 ? (rowCount ?? 0) : undefined;
          resolve(refuseTwinColumns(fields) ?? rows.answer(changed));
        });
    });
  }
}

/** A parameter as the card writes it. */
function nameAt({ values }: Query, number: number): string | undefined {
  const [name] = values[number - 1] ?? [];
  return name && `:${name}`;
}

function toPostgres(value: Json): unknown {
  if (value instanceof ExactNumber) return value.digits;
  if (Array.isArray(value)) return value.map(toPostgres);
  return isObject(value) ? stringifyJson(value) : value;
}

/** Numbers keep their digits. Dates, times and bytes stay as PostgreSQL writes them, with no time zone applied. */
function parserFor(oid: number, { types }: typeof Pg): (text: string) => unknown {
  const { INT8, NUMERIC, JSONB, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, BYTEA } = types.builtins;
  if (oid === INT8 || oid === NUMERIC) return (text) => (/\d$/.test(text) ? readNumber(text) : text);
  if (oid === types.builtins.JSON || oid === JSONB) return parseJson;
  return [DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, BYTEA].includes(oid) ? String : types.getTypeParser(oid);
}
