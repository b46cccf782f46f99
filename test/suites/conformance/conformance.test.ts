import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { Site, scriptServer } from "../../server/gateway.js";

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

test.each([
  [30, "2025-11-25"],
  [37, "2026-07-28"],
])("all %i scenarios that %s requires pass through the gateway", { timeout: 240_000 }, async (count, revision) => {
  expect(suite, "Run .ci/suites/conformance.sh, which installs the suite").not.toBe("");
  const site = new Site({ servers: { fixture: scriptServer(new URL("fixture/server.mjs", import.meta.url)) } });
  onTestFinished(() => site.remove());
  const results = join(site.folder, "results");
  const flags = ["--url", await site.listen(), "--requirements", revision, "--output-dir", results];

  const failure = await new Promise((resolve) => {
    execFile(node, [join(suite, "dist/index.js"), "server", ...flags], { maxBuffer: 2 ** 26 }, resolve);
  });

  const required: string[] = parse(readFileSync(join(suite, "requirements", `${revision}.yaml`), "utf8")).server;
  expect(required).toHaveLength(count);
  expect(required.flatMap((scenario) => faultsIn(results, scenario))).toEqual([]);
  expect(failure).toBeNull();
});
