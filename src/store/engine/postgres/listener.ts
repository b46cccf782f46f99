import type { Socket } from "node:net";
import pg from "pg";
import type { Address } from "./address.js";
import { clientConfig } from "./connections.js";

const RETRY_MS = 1000;

/** Hears other processes' commits, on a connection of its own. While it is down, waiters find changes by looking. */
export class Listener {
  private client: pg.Client | undefined;
  private notBefore = 0;

  constructor(
    private readonly address: Address,
    private readonly onChange: () => void,
  ) {}

  /** Called for each wait, so a process that never waits never connects, and one that does reconnects. */
  start(): void {
    if (this.client || performance.now() < this.notBefore) return;
    const client = new pg.Client(clientConfig(this.address));
    this.client = client;
    const lost = (): void => {
      if (this.client === client) this.drop(performance.now() + RETRY_MS);
    };
    client.on("error", lost).on("end", lost).on("notification", this.onChange);
    client
      .connect()
      .then(() => client.query(`listen "${this.address.schema}"`))
      .then(() => {
        (client.connection.stream as Socket).unref();
        // Something may have changed while it connected.
        this.onChange();
      }, lost);
  }

  close(): void {
    this.drop(Infinity);
  }

  private drop(notBefore: number): void {
    this.notBefore = notBefore;
    this.client?.end().catch(() => {});
    this.client = undefined;
  }
}
