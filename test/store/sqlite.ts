import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { defer } from "../support/cleanup.js";
import type { Engine } from "./site.js";

export function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "toolcard-store-"));
  defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const SQLITE: Engine = () => {
  const path = join(newFolder(), "store.db");
  async function sql(text: string) {
    const connection = new Sqlite(path);
    try {
      if (text.startsWith("select")) return connection.prepare<[], Record<string, unknown>>(text).all();
      connection.exec(text);
      return [];
    } finally {
      connection.close();
    }
  }
  return {
    location: { kind: "sqlite", path },
    sql,
    setFormat: (version) => sql(`pragma user_version = ${version}`),
    async lock() {
      const connection = new Sqlite(path).exec("begin immediate");
      return async () => void connection.close();
    },
  };
};
