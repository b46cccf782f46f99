import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { runToEnd } from "../../support/processes.js";
import { Workspace } from "../../support/workspace.js";

const { CONFORMANCE_NODE: node = "", CONFORMANCE_PACKAGE: suite = "" } = process.env;

/** What the suite found wrong in one scenario. A warning counts, and so does a scenario in which nothing passed. */
function faultsIn(results: string, scenario: string) {
  const folder = readdirSync(results).find((name) => name.startsWith(`server-${scenario}-2`));
  if (!folder) return [`${scenario}: it did not run`];
  const checks: { id: string; status: string; errorMessage?: string }[] = JSON.parse(
    readFileSync(join(results, folder, "checks.json"), "utf8"),
  );
  const faults = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
  if (faults.length === 0 && !checks.some(({ status }) => status === "SUCCESS")) return [`${scenario}: nothing passed`];
  return faults.map(({ id, status, errorMessage }) => `${scenario}: ${status} in ${id}: ${errorMessage}`);
}

const FIXTURE = fileURLToPath(new URL("fixture/server.mjs", import.meta.url));

/** Scenarios that the suite runs beside the required ones, without scoring them. */
const TASKS = [
  "tasks-lifecycle",
  "tasks-capability-negotiation",
  "tasks-wire-fields",
  "tasks-request-state-removal",
  "tasks-mrtr-input",
  "tasks-request-headers",
  "tasks-dispatch-and-envelope",
  "tasks-required-task-error",
  "tasks-mrtr-composition",
];
const HEADERS = ["http-header-validation", "http-custom-header-server-validation"];

test.for([
  [30, "2025-11-25", ["json-schema-2020-12", "server-session-lifecycle"]],
  [37, "2026-07-28", ["json-schema-2020-12", ...HEADERS, ...TASKS]],
] as const)(
  "all %i scenarios that %s requires pass through the gateway, as do %j",
  { timeout: 240_000 },
  async ([count, revision, unscored]) => {
    expect(suite, "Run .ci/suites/conformance.sh, which installs the suite").not.toBe("");
    const fixture = { command: process.execPath, args: [FIXTURE], prefix: "", risk: "write" };
    const space = new Workspace({ servers: { fixture } });
    const results = space.path("results");
    const flags = ["--url", (await space.serveHttp()).url, "--requirements", revision, "--output-dir", results];

    const { status } = await runToEnd({ command: node, args: [join(suite, "dist/index.js"), "server", ...flags] });

    const required: string[] = parse(readFileSync(join(suite, "requirements", `${revision}.yaml`), "utf8")).server;
    expect(required).toHaveLength(count);
    expect([...required, ...unscored].flatMap((scenario) => faultsIn(results, scenario))).toEqual([]);
    expect(status).toBe(0);
  },
);
