// Windows as far as it can be staged: the platform's name, a cmd.exe and a taskkill that note how they were called.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";

const isStaged = process.platform !== "win32";
const TEMP = tmpdir();
Object.defineProperty(process, "platform", { value: "win32" });
const { open, RAW_SERVER, tempFolder } = await import("./harness.js");

afterEach(() => vi.unstubAllEnvs());

function openOnWindows(command: string, args: string[], cmd: string) {
  vi.stubEnv("TEMP", TEMP);
  const cwd = tempFolder();
  const program = (name: string, text: string) => {
    writeFileSync(join(cwd, name), `#!/bin/sh\nprintf '%s\\n' "$@" > "${cwd}/${name}.args"\n${text}\n`);
    chmodSync(join(cwd, name), 0o755);
  };
  program("cmd.exe", cmd);
  program("taskkill", 'kill -9 "$2"');
  writeFileSync(join(cwd, "npx.cmd"), "@echo off\r\n");
  for (const [name, value] of Object.entries({ comspec: join(cwd, "cmd.exe"), PATHEXT: ".exe;.cmd", PATH: cwd })) {
    vi.stubEnv(name, value);
  }
  const argsOf = (name: string) =>
    readFileSync(join(cwd, `${name}.args`), "utf8")
      .split("\n")
      .slice(0, -1);
  const env = { JOURNAL: join(cwd, "journal"), HABITS: "{}" };
  return { ...open({ kind: "stdio", command, args, env, cwd }), argsOf };
}

test.runIf(isStaged)("npx runs as npx.cmd through cmd.exe, its arguments stay text, and taskkill ends it", async () => {
  const stubborn = `"${process.execPath}" "${RAW_SERVER}"; exec /bin/sleep 60`;
  const { source, argsOf } = openOnWindows("npx", ["-y", "My Files", "a&calc"], stubborn);
  await source.started();
  expect(source.health().state).toBe("ready");
  const [flag, line] = argsOf("cmd.exe").slice(-2);
  expect(flag).toBe("/c");
  expect(line).toMatch(/^".*npx\.cmd/);
  // Either quoted or escaped, as the library sees fit.
  expect(line.replaceAll("^", "")).toContain('"My Files" "a&calc"');
  await source.close();
  expect(argsOf("taskkill")).toEqual(["/pid", expect.stringMatching(/^\d+$/), "/t", "/f"]);
});

test.runIf(isStaged)("a command that cmd.exe does not find is named, and the start ends", async () => {
  const { source } = openOnWindows("uvx", [], "exit 1");
  await source.started();
  expect(source.health()).toMatchObject({ state: "down", problem: '"uvx" is not on PATH.' });
});
