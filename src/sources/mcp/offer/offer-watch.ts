import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../../core/errors.js";
import { isObject } from "../../../core/json.js";
import type { Offer } from "../../../core/tool.js";
import { backOffMs } from "../../../core/waiting.js";
import type { Connection } from "../connection/connection.js";
import type { Greeting } from "../connection/handshake.js";
import { Listening } from "../connection/listening.js";
import type { Server } from "../server.js";
import { LIST_NAMES, type ListName } from "./read-list.js";
import { readOffer } from "./read-offer.js";

const FIRST_WAIT_MS = 25;
const LONGEST_WAIT_MS = 4000;
/** An announcement this soon after a reading continues a storm. */
const CALM_MS = 1000;
/** After this many readings in a row that found nothing new, calls stop waiting for the next. */
const FALSE_ALARMS = 3;
const ACKNOWLEDGE_WAIT_MS = 1000;

/** Keeps a server's offer current: reads it at each start, and again, with back-off, when a change is announced. */
export class OfferWatch {
  offer: Offer | undefined;
  private from: { channel: Connection["channel"]; greeting: Greeting; server: Server } | undefined;
  private readonly stale = new Set<ListName>();
  private reading: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readAt = 0;
  private streak = 0;
  private falseAlarms = 0;

  constructor(private readonly server: Server) {}

  /** Reads everything from a new connection. Throws if its tools cannot be read. */
  async begin(connection: Connection, greeting: Greeting): Promise<void> {
    this.from = undefined;
    if (greeting.era === "modern") await listenForChanges(connection, greeting);
    this.stale.clear();
    const from = { channel: connection.channel, greeting, server: this.server };
    this.take(await readOffer(LIST_NAMES, this.offer, from));
    this.from = from;
    this.streak = this.falseAlarms = 0;
    this.schedule();
  }

  announce(names: readonly ListName[]): void {
    const quiet = this.stale.size === 0 && !this.reading && performance.now() - this.readAt > CALM_MS;
    if (quiet) this.streak = this.falseAlarms = 0;
    for (const name of names) this.stale.add(name);
    this.schedule();
  }

  /** Resolves once all that has been announced so far is read. Undefined if there is nothing worth waiting for. */
  catchUp(): Promise<void> | undefined {
    if (this.falseAlarms >= FALSE_ALARMS) return undefined;
    if (this.stale.size === 0) return this.reading;
    return this.reading ? this.reading.then(() => this.refresh()) : this.refresh();
  }

  private schedule(): void {
    if (this.timer || this.reading || this.stale.size === 0) return;
    const waitMs = this.streak === 0 ? 0 : backOffMs(this.streak, FIRST_WAIT_MS, LONGEST_WAIT_MS);
    this.timer = setTimeout(() => this.refresh(), waitMs).unref();
  }

  private refresh(): Promise<void> | undefined {
    clearTimeout(this.timer);
    this.timer = undefined;
    const { from } = this;
    if (this.reading || this.stale.size === 0 || !from || from.channel.problem) return this.reading;
    const names = [...this.stale];
    this.stale.clear();
    this.reading = readOffer(names, this.offer, from)
      .then((offer) => from === this.from && this.take(offer))
      .catch((error) => {
        for (const name of names) this.stale.add(name);
        if (!from.channel.problem) this.server.warnOnce(`announced a change that cannot be read. ${messageOf(error)}`);
        return false;
      })
      .then((changed) => {
        this.reading = undefined;
        this.streak++;
        this.falseAlarms = changed ? 0 : this.falseAlarms + 1;
        this.readAt = performance.now();
        this.schedule();
      });
    return this.reading;
  }

  /** Whether it differs from the last. */
  private take(offer: Offer): boolean {
    if (isDeepStrictEqual(offer, this.offer)) return false;
    this.offer = offer;
    this.server.around.offerChanged(offer);
    return true;
  }
}

/** Listening begins before the lists are read, so that no change falls between the two. */
async function listenForChanges(connection: Connection, { capabilities }: Greeting): Promise<void> {
  const changing = ["tools", "prompts", "resources"].filter((name) => {
    const capability = capabilities[name];
    return isObject(capability) && capability.listChanged === true;
  });
  if (changing.length === 0) return;
  const notifications = Object.fromEntries(changing.map((name) => [`${name}ListChanged`, true]));
  await new Listening(connection, notifications).acknowledged(ACKNOWLEDGE_WAIT_MS);
}
