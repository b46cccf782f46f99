import type { JsonObject } from "../../../core/json.js";
import type { Server } from "../server.js";
import { problemOf } from "./channel.js";
import type { Connection } from "./connection.js";
import { Listening } from "./listening.js";

const WAIT_MS = 30_000;

type Updated = (params: JsonObject) => void;

/** What subscriptions need of their link. */
interface SubscriptionHost {
  readonly server: Server;
  connect(): Promise<Connection | string>;
  hold(): void;
  release(): void;
}

interface Subscription {
  readonly listeners: Set<{ readonly updated: Updated }>;
  accepted?: Promise<void>;
  /** Ends it at the server. Set once the server has been asked. */
  stop?: () => void;
}

/** One subscription at the server for each URI, however many listen, made again on each new connection. */
export class Subscriptions {
  private readonly byUri = new Map<string, Subscription>();

  constructor(private readonly link: SubscriptionHost) {}

  async add(uri: string, updated: Updated): Promise<() => void> {
    const subscription = this.byUri.get(uri) ?? { listeners: new Set() };
    const listener = { updated };
    const remove = (): void => {
      if (!subscription.listeners.delete(listener)) return;
      this.link.release();
      if (subscription.listeners.size > 0) return;
      this.byUri.delete(uri);
      subscription.stop?.();
    };
    this.byUri.set(uri, subscription);
    subscription.listeners.add(listener);
    this.link.hold();
    try {
      subscription.accepted ??= this.begin(uri, subscription);
      await subscription.accepted;
      return remove;
    } catch (error) {
      remove();
      throw error;
    }
  }

  /** `subscribed` is known for a modern server. A legacy one names only the resource, which may lie below it. */
  updated(params: JsonObject, subscribed?: string): void {
    const uri = subscribed ?? String(params.uri);
    for (const [candidate, { listeners }] of this.byUri) {
      const below = subscribed === undefined && uri.startsWith(candidate.endsWith("/") ? candidate : `${candidate}/`);
      if (below || candidate === uri) for (const { updated } of listeners) updated(params);
    }
  }

  renew(connection: Connection): void {
    for (const [uri, subscription] of this.byUri) {
      if (!subscription.stop) continue;
      void this.subscribe(connection, uri, subscription).then((problem) => {
        if (problem) this.link.server.warnOnce(`did not renew a subscription. ${problem}`);
      });
    }
  }

  private async begin(uri: string, subscription: Subscription, again = false): Promise<void> {
    const connection = await this.link.connect();
    if (typeof connection === "string") throw new Error(connection);
    const problem = await this.subscribe(connection, uri, subscription);
    if (problem === undefined) return;
    subscription.stop?.();
    subscription.stop = undefined;
    if (connection.channel.problem && !again) return this.begin(uri, subscription, true);
    throw new Error(this.link.server.says(`refused the subscription. ${problem}`));
  }

  /** Why the server refused, if it did. */
  private async subscribe(
    connection: Connection,
    uri: string,
    subscription: Subscription,
  ): Promise<string | undefined> {
    const { channel } = connection;
    if (channel.era === "modern") {
      const listening = new Listening(connection, { resourceSubscriptions: [uri] }, uri);
      subscription.stop = () => listening.stop();
      return listening.acknowledged(WAIT_MS);
    }
    subscription.stop = () => void channel.ask("resources/unsubscribe", { uri }, { timeoutMs: WAIT_MS });
    const answer = await channel.ask("resources/subscribe", { uri }, { timeoutMs: WAIT_MS });
    return answer.result ? undefined : problemOf(answer);
  }
}
