import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isRunning } from "../sources/harness.js";
import { RawLineClient } from "../support/clients.js";
import { Workspace } from "../support/workspace.js";

test.runIf(process.platform === "linux").each(["end of input", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])(
  "on %s no descendant outlives the gateway, and the call in flight is recorded as unknown",
  async (ending) => {
    const space = new Workspace();
    const shop = space.scripted("shop", { tools: { hang: { hang: true } } });
    // Both shells ignore end of input and SIGTERM. One never answers, and the other's server does.
    const stubborn = (name: string, then: string) => ({
      command: "sh",
      args: [
        "-c",
        `trap '' TERM INT HUP; sleep 600 & echo $$ $! > ${name}.pids; ${then}; wait`,
        shop.entry.command,
        ...shop.entry.args,
      ],
      risk: "write",
    });
    space.write("mute.pids", "");
    space.configure({ servers: { shop: stubborn("shop", '"$0" "$@"'), mute: stubborn("mute", "true") } });
    const client = new RawLineClient(space.launch("serve"));
    client.send({ id: 1, method: "tools/call", params: { name: "shop_hang" } });
    await expect.poll(() => shop.calls().length === 1 && space.read("mute.pids") !== "").toBe(true);
    const pids = (space.read("shop.pids") + space.read("mute.pids")).match(/\d+/g).map(Number);
    expect(pids.filter(isRunning)).toHaveLength(4);

    const { child, finished } = client.process;
    const children = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").match(/\d+/g).map(Number);
    if (ending === "end of input") child.stdin.end();
    else child.kill(ending as NodeJS.Signals);
    expect((await finished).status).toBe(ending === "SIGKILL" ? null : 0);
    await expect.poll(() => [...pids, ...children].filter(isRunning)).toEqual([]);
    expect(await space.json("log")).toMatchObject([{ status: "unknown" }]);
  },
);
