import { all, sql, type Work, type Write } from "../engine/database.js";
import { isRunning, type ProcessMark, thisProcess } from "./process.js";

// Leases go by the database's clock, so that machines need not agree on the time.
const SQLITE_NOW = "unixepoch('subsec') * 1000";
const POSTGRES_NOW = "extract(epoch from clock_timestamp()) * 1000";
const registerAt = (now: string): string => `
  insert into writers values (?, ?, ?, ?, ${now}) on conflict (writer) do update set seen = excluded.seen`;
const REGISTER = sql(registerAt(SQLITE_NOW), registerAt(POSTGRES_NOW));
// Nobody can renew while PostgreSQL is down, so every lease starts anew with the server.
const WRITERS = sql(
  `select *, ${SQLITE_NOW} - seen as silence from writers`,
  `select *, ${POSTGRES_NOW} - greatest(seen, extract(epoch from pg_postmaster_start_time()) * 1000) as silence
   from writers`,
);

export const LEASE_MS = 30_000;

export interface WriterRow extends ProcessMark {
  readonly writer: string;
  readonly seen: number;
  readonly silence: number;
}

export function writerLock(writer: string): string {
  return `writer ${writer}`;
}

/** Starts or renews this process's lease. */
export function register(write: Write, writer: string): void {
  const { machine, pid, started } = thisProcess();
  write(REGISTER, writer, machine, pid, started);
}

export function listWriters(): Work<WriterRow[]> {
  return all<WriterRow>(WRITERS);
}

export function lives(row: WriterRow, leaseMs: number): boolean {
  return isRunning(row) ?? row.silence <= leaseMs;
}
