import { type Statement, sql } from "../database.js";

const MOST_ROWS = 32;

/** Gathers the rows of one `insert … values (…)`, to write them with a single statement. */
export class BulkRows {
  private readonly widened = new Map<Statement, Statement[]>();
  private statement: Statement | undefined;
  private values: unknown[] = [];
  private rows = 0;

  constructor(private readonly run: (statement: Statement, values: unknown[]) => void) {}

  add(statement: Statement, values: readonly unknown[]): void {
    if (statement !== this.statement || this.rows === MOST_ROWS) this.flush();
    this.statement = statement;
    this.values.push(...values);
    this.rows++;
  }

  /** Before any other statement, which may depend on them. */
  flush(): void {
    const { statement, values, rows } = this;
    if (!statement) return;
    this.discard();
    this.run(this.widened.get(statement)?.[rows] ?? this.widen(statement, rows), values);
  }

  discard(): void {
    this.statement = undefined;
    this.values = [];
    this.rows = 0;
  }

  private widen(statement: Statement, rows: number): Statement {
    const byRows = this.widened.get(statement) ?? [];
    this.widened.set(statement, byRows);
    const row = statement.sqlite.slice(statement.sqlite.lastIndexOf("("));
    // "or fail" spares the journal that could undo this one statement. A failure rolls the whole transaction back.
    byRows[rows] = sql(statement.sqlite.replace("insert", "insert or fail") + `, ${row}`.repeat(rows - 1));
    return byRows[rows];
  }
}
