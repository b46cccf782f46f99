import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import Database from "better-sqlite3";
import { parse } from "yaml";
import { CHECKOUT, Workspace } from "./workspace.js";

/** A bearer token for a user of `Ledgerly`. */
export const tokenOf = (user: string): string => `a-token-for-tests-${user}`;

/** A copy of examples/ledgerly with a fresh database. Each user has the token `tokenOf(id)`. */
export class Ledgerly extends Workspace {
  /** `change` edits the parsed toolcard.yaml. */
  constructor(change: (config: ReturnType<typeof parse>) => void = () => {}) {
    super();
    copyFromCheckout("examples/ledgerly", this.folder);
    symlinkSync(join(CHECKOUT, "node_modules"), this.path("node_modules"), "junction");
    const config = parse(this.read("toolcard.yaml"));
    config.servers.billing.env = { LEDGERLY_EXPORT_STEP_MS: "0" };
    change(config);
    for (const id of Object.keys(config.users)) config.users[id].token = tokenOf(id);
    this.configure(config);
  }

  /** Runs SQL on the billing server's own database, once a server has started. */
  sql(query: string): ReturnType<typeof JSON.parse>[] {
    const database = new Database(this.path(".toolcard/ledgerly.db"), { fileMustExist: true, timeout: 30_000 });
    try {
      const statement = database.prepare(query);
      return statement.reader ? statement.all() : [statement.run()];
    } finally {
      database.close();
    }
  }

  /** The amount of each refund that the billing server was sent. It pays them all. */
  paid(): number[] {
    return this.sql("select amount from refunds order by id").map(({ amount }) => amount);
  }
}

/** Leaves out what running the example in the checkout has left there. */
export function copyFromCheckout(path: string, to: string): void {
  cpSync(join(CHECKOUT, path), to, { recursive: true, filter: (file) => basename(file) !== ".toolcard" });
}

/** A copy of examples/furniture, in a project that has the built package installed. */
export function furnitureStore(): Workspace {
  const space = new Workspace();
  copyFromCheckout("examples/furniture", space.folder);
  mkdirSync(space.path("node_modules"));
  symlinkSync(CHECKOUT, space.path("node_modules/toolcard"), "junction");
  for (const name of ["zod", "better-sqlite3"]) {
    symlinkSync(join(CHECKOUT, "node_modules", name), space.path(`node_modules/${name}`), "junction");
  }
  return space;
}
