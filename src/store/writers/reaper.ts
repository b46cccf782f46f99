import type { Batch, Operation } from "../batch.js";
import { interrupt, onStory } from "../calls/end.js";
import { Ticket } from "../calls/ticket.js";
import { readStory, type Story } from "../chain/story.js";
import type { Committer } from "../committer.js";
import { all, one, sql, type Work } from "../engine/database.js";
import { listWriters, lives, type WriterRow, writerLock } from "./lease.js";

const LEFT_OPEN = sql(`
  select e.id, e.chain from chains c join entries e on e.seq between c.open_from and c.seq and e.chain = c.chain
  where c.writer = ? and e.type in ('open', 'resume') and not exists (
    select 1 from entries later where later.id = e.id and later.seq > e.seq and later.type in ('end', 'suspend'))`);
const LAPSED = sql("select call from suspensions where expires <= ?");
const LAST_SEEN = sql("select seen from writers where writer = ?");
const VOID_HOLDS = sql("delete from holds where writer = ?");
const FORGET = sql("delete from writers where writer = ?");

/** Ends what nobody else will: dead writers' calls and holds, and calls whose input never came. */
export class Reaper {
  private reaping: Promise<void> | undefined;

  constructor(
    private readonly committer: Committer,
    private readonly leaseMs: number,
  ) {}

  /** It only reads unless there is something to end. */
  reap(): Promise<void> {
    if (this.committer.readOnly) return Promise.resolve();
    this.reaping ??= this.reapNow().finally(() => {
      this.reaping = undefined;
    });
    return this.reaping;
  }

  async isAlive(writer: string): Promise<boolean> {
    if (writer === this.committer.writer) return true;
    const row = (await this.committer.database.read(listWriters)).find((other) => other.writer === writer);
    return row !== undefined && lives(row, this.leaseMs);
  }

  /** Ends this writer, as its death would. */
  async leave(): Promise<void> {
    const { writer, running } = this.committer;
    if (running.size > 0) await this.interruptCallsOf(writer);
    await this.committer.closeWith(forgetting(writer, (batch) => void forget(batch, writer)));
  }

  private async reapNow(): Promise<void> {
    const { database, writer, now } = this.committer;
    const time = now();
    const [writers, lapsed] = await Promise.all([
      database.read(listWriters),
      database.read(() => all<{ call: string }>(LAPSED, time)),
    ]);
    const dead = writers.filter((row) => row.writer !== writer && !lives(row, this.leaseMs));
    await Promise.all([
      ...dead.map((row) => this.bury(row)),
      ...lapsed.map(({ call }) => this.interruptIf(call, ({ suspended }) => (suspended?.expires ?? Infinity) <= time)),
    ]);
  }

  private async bury({ writer, seen }: WriterRow): Promise<void> {
    await this.interruptCallsOf(writer);
    await this.committer.submit(
      forgetting(writer, function* (batch): Work<void> {
        const renewed = (yield* one<{ seen: number }>(LAST_SEEN, writer))?.seen !== seen;
        if (!renewed) forget(batch, writer);
      }),
    );
  }

  private async interruptCallsOf(writer: string): Promise<void> {
    const open = await this.committer.database.read(() => all<{ id: string; chain: number }>(LEFT_OPEN, writer));
    await Promise.all(open.map(({ id, chain }) => this.interruptIf(id, ({ runner }) => runner === chain)));
  }

  private async interruptIf(call: string, isOrphan: (story: Story) => boolean): Promise<void> {
    const found = await this.committer.database.read(() => readStory(call));
    if (!found || !isOrphan(found)) return;
    const ticket = Ticket.fromStory(found);
    await this.committer.submit(
      onStory(ticket, (batch, story) => {
        if (story && isOrphan(story)) interrupt(batch, story, ticket);
      }),
    );
  }
}

function forgetting(writer: string, run: Operation<void>["run"]): Operation<void> {
  return { locks: () => [writerLock(writer)], unrecorded: true, wakes: true, run };
}

function forget(batch: Batch, writer: string): void {
  batch.write(VOID_HOLDS, writer);
  batch.write(FORGET, writer);
}
