import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { outcomeOf, RawHttpClient, textOf } from "../../support/clients.js";
import { Ledgerly, tokenOf } from "../../support/examples.js";
import { connectHost } from "../../support/hosts.js";
import { receiveWebhooks } from "../../support/webhook.js";

const webhook = await receiveWebhooks();
const ledgerly = new Ledgerly((config) => {
  config.webhook = { url: webhook.url };
  config.users.mia = { ...config.users.max };
  delete config.tools["*"];
  // The same export on servers whose first step never ends, with no yes to wait for.
  for (const [name, deadline] of Object.entries({ stuck: "10m", late: "300ms" })) {
    config.servers[name] = {
      ...config.servers.billing,
      prefix: `${name}_`,
      env: { LEDGERLY_EXPORT_STEP_MS: "3600000" },
    };
    const { tests, approval, ...card } = config.tools["billing/export_data"];
    config.tools[`${name}/export_data`] = { ...card, risk: "read", deadline };
  }
});

const CUSTOMER = { customer_id: "cus_101" };
const EXPORTED = { customer: { name: "Harbor Bakery" }, invoices: [{ id: 4470 }, { id: 4471 }] };
let gateway;

beforeAll(async () => {
  gateway = await ledgerly.serveHttp();
});

/** Until `restart()`, the test talks to a gateway of its own. That is then killed, and the file's takes over. */
async function untilRestart() {
  const lasting = gateway;
  const doomed = await ledgerly.serveHttp();
  const restart = async () => {
    await doomed.stop("SIGKILL");
    gateway = lasting;
  };
  gateway = doomed;
  onTestFinished(restart);
  return restart;
}

const endOf = (task: string) => webhook.about(task).map(({ event }) => event);
const approve = (approval: string) => ledgerly.json("approve", approval, "--user", "fin");

describe("a client with the tasks extension", () => {
  const _meta = {
    "io.modelcontextprotocol/clientCapabilities": { extensions: { "io.modelcontextprotocol/tasks": {} } },
  };
  const request = (method, params, user = "max") =>
    new RawHttpClient(gateway, { token: tokenOf(user) }).request(method, { ...params, _meta });
  const start = async (name) => (await request("tools/call", { name, arguments: CUSTOMER })).result;
  const get = async (taskId) => (await request("tasks/get", { taskId })).result;
  const approvalOf = (task) => /a_\w+/.exec(task.statusMessage)[0];

  test("gets a waiting approval as a task, which runs when approved and keeps its result", async () => {
    const restart = await untilRestart();
    const task = await start("export_data");
    expect(task).toMatchObject({ resultType: "task", status: "working" });
    await approve(approvalOf(task));
    const done = { status: "completed", result: { structuredContent: EXPORTED } };
    await expect.poll(() => get(task.taskId)).toMatchObject(done);
    await expect.poll(() => endOf(task.taskId)).toMatchObject([{ type: "task.ended", data: { status: "completed" } }]);
    expect(JSON.stringify(endOf(task.taskId))).not.toContain("Harbor");

    const waiting = await start("export_data");
    await restart();
    expect(await get(task.taskId)).toMatchObject(done);
    await approve(approvalOf(waiting));
    await expect.poll(() => get(waiting.taskId)).toMatchObject(done);
  });

  test("sees a rejection as the task's result", async () => {
    const task = await start("export_data");
    await ledgerly.json("reject", approvalOf(task), "--user", "fin", "--reason", "No request on file");
    await expect.poll(async () => (await get(task.taskId)).status).toBe("completed");
    const { result } = await get(task.taskId);
    expect(outcomeOf(result).code).toBe("approval_rejected");
    expect(textOf(result)).toContain("No request on file");
  });

  test("sees progress and can cancel, which no other user can", async () => {
    const { taskId } = await start("stuck_export_data");
    await expect.poll(() => get(taskId)).toMatchObject({ statusMessage: "0 of 3: Exporting invoices" });
    for (const method of ["tasks/get", "tasks/cancel"]) {
      expect(await request(method, { taskId }, "mia")).toMatchObject({ error: { code: -32602 } });
    }
    expect(await get(taskId)).toMatchObject({ status: "working" });
    await request("tasks/cancel", { taskId });
    await expect.poll(() => get(taskId)).toMatchObject({ status: "cancelled" });
    await expect.poll(() => endOf(taskId)).toMatchObject([{ data: { code: "cancelled" } }]);
  });

  test("a task whose gateway is killed is announced by another, with nobody asking", async () => {
    const restart = await untilRestart();
    const { taskId } = await start("stuck_export_data");
    await restart();
    const data = { user: "max", tenant: "acme", status: "failed", code: "unavailable" };
    await expect.poll(() => endOf(taskId), { timeout: 20_000 }).toMatchObject([{ type: "task.ended", data }]);
  });

  test("sees a task end at its deadline", async () => {
    const { taskId } = await start("late_export_data");
    await expect.poll(async () => (await get(taskId)).status).toBe("completed");
    expect(outcomeOf((await get(taskId)).result).code).toBe("timeout");
  });
});

describe.each(["legacy", "modern"] as const)("a %s client without it", (era) => {
  const hostOf = (user) => connectHost(era, gateway, { token: tokenOf(user) });

  test("repeats the approved call, gets a task, and fetches its result, after a restart too", async () => {
    const restart = await untilRestart();
    const { call } = await hostOf("max");
    await approve(outcomeOf(await call("export_data", CUSTOMER)).approval);
    const { task_id } = (await call("export_data", CUSTOMER)).structuredContent;
    expect((await call("manage_task", { task_id, wait_seconds: 30 })).structuredContent).toMatchObject(EXPORTED);
    await expect.poll(() => endOf(task_id)).toMatchObject([{ data: { user: "max", status: "completed" } }]);

    await restart();
    expect((await (await hostOf("max")).call("manage_task", { task_id })).structuredContent).toMatchObject(EXPORTED);
    expect(textOf(await (await hostOf("mia")).call("manage_task", { task_id }))).toContain("No task has this id");
  });

  test("sees progress and can cancel, which no other user can", async () => {
    const { call } = await hostOf("max");
    const { task_id } = (await call("stuck_export_data", CUSTOMER)).structuredContent;
    const status = async () => (await call("manage_task", { task_id })).structuredContent;
    await (await hostOf("mia")).call("manage_task", { task_id, action: "cancel" });
    await expect.poll(status).toMatchObject({ status: "working", message: "0 of 3: Exporting invoices" });
    await call("manage_task", { task_id, action: "cancel" });
    await expect.poll(async () => outcomeOf(await call("manage_task", { task_id })).code).toBe("cancelled");
  });

  test("sees a task end at its deadline", async () => {
    const { call } = await hostOf("max");
    const { task_id } = (await call("late_export_data", CUSTOMER)).structuredContent;
    expect(outcomeOf(await call("manage_task", { task_id, wait_seconds: 30 })).code).toBe("timeout");
  });
});
