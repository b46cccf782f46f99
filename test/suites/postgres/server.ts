import { randomBytes } from "node:crypto";
import pg from "pg";
import type { Engine } from "../../store/site.js";

/** The suite's cluster, as its superuser. Test files share it, so each takes a schema or a database of its own. */
export const SERVER_URL = process.env.TOOLCARD_POSTGRES_URL ?? "";
if (!SERVER_URL) throw new Error("These tests need a cluster. Run them with .ci/suites/postgres.sh.");

const newName = (): string => `test_${randomBytes(6).toString("hex")}`;

/** Runs SQL on a connection of its own, in the URL's `schema` if it has one. */
export async function query(url: string, text: string): Promise<Record<string, unknown>[]> {
  const schema = new URL(url).searchParams.get("schema");
  const client = new pg.Client({ connectionString: url, options: schema ? `-c search_path=${schema}` : undefined });
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** The URL of a store that does not exist yet. */
export function newStoreUrl(): string {
  return `${SERVER_URL}?schema=${newName()}`;
}

/** The URL of a new, empty database. */
export async function newDatabaseUrl(options = ""): Promise<string> {
  const name = newName();
  await query(SERVER_URL, `create database ${name} ${options}`);
  return SERVER_URL.replace(/[^/]+$/, name);
}

export const POSTGRES: Engine = () => {
  const url = newStoreUrl();
  return {
    location: { kind: "postgres", url },
    sql: (text) => query(url, text),
    setFormat: (version) => query(url, `update toolcard_format set version = ${version}`),
    async lock() {
      const client = new pg.Client(url);
      await client.connect();
      await client.query(`begin; lock table ${new URL(url).searchParams.get("schema")}.entries in exclusive mode`);
      return () => client.end();
    },
  };
};
