import type { Committer } from "./committer.js";
import { sql } from "./engine/database.js";
import type { Switches } from "./store.js";
import { disables, SWITCHES_QUERY, type Switch, switchesIn, withSwitch } from "./switch-list.js";

const CLEAR = sql("delete from switches");
const ADD = sql("insert into switches values (?, ?)");

export function openSwitches(committer: Committer): Switches {
  const list = (): Promise<Switch[]> =>
    committer.database.read(function* () {
      return switchesIn((yield [SWITCHES_QUERY])[0]);
    });
  return {
    list,
    isDisabled: async (id) => disables(await list(), id),
    set: (pattern, enabled, actor) =>
      committer.submit({
        locks: () => ["switches"],
        durable: true,
        wakes: true,
        run(batch) {
          batch.tip.note({ kind: enabled ? "enable" : "disable", actor, details: { pattern } });
          batch.switches = withSwitch(batch.switches, { pattern, enabled, actor, time: batch.now });
          batch.write(CLEAR);
          for (const [place, kept] of batch.switches.entries()) batch.write(ADD, place, JSON.stringify(kept));
        },
      }),
  };
}
