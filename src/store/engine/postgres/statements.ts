import type pg from "pg";
import type { Query, Statement, Value, Write } from "../database.js";

const names = new Map<Statement, { name: string; text: string }>();

/** A named query, which each connection prepares once. */
export function prepared(statement: Statement, values: readonly (Value | readonly Value[])[]): pg.QueryConfig {
  let named = names.get(statement);
  if (!named) {
    let count = 0;
    named = { name: `toolcard_${names.size}`, text: statement.postgres.replaceAll("?", () => `$${++count}`) };
    names.set(statement, named);
  }
  return { ...named, values: values.map(storable) };
}

export function preparedAll(queries: readonly Query[]): pg.QueryConfig[] {
  return queries.map(({ statement, values }) => prepared(statement, values));
}

/** PostgreSQL refuses a NUL. All that is kept is JSON or an id, so only a search for an id that is absent has one. */
function storable<T>(value: T): T | string {
  return typeof value === "string" && value.includes("\0") ? value.replaceAll("\0", "\uFFFD") : value;
}

/** A transaction's writes, held back until they can travel with its next read or its commit. */
export class HeldWrites {
  private queries: pg.QueryConfig[] = [];
  private readonly columns = new Map<Statement, Value[][]>();

  readonly write: Write = (statement, ...values) => {
    const columns = this.columns.get(statement);
    if (columns) for (const [index, column] of columns.entries()) column.push(values[index] ?? null);
    else if (statement.inBulk) {
      const started = values.map((value) => [value]);
      this.columns.set(statement, started);
      this.queries.push(prepared(statement, started));
    } else this.queries.push(prepared(statement, values));
  };

  take(): pg.QueryConfig[] {
    const { queries } = this;
    this.queries = [];
    this.columns.clear();
    return queries;
  }
}
