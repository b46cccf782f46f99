import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Workspace } from "../support/workspace.js";

const PROGRAM = fileURLToPath(new URL("busy-program.mjs", import.meta.url));

test("a program exits by itself after close, whatever was under way", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [PROGRAM], { cwd: new Workspace().path(".") });
  expect(stdout.trim()).toBe("unknown pending pending");
});
