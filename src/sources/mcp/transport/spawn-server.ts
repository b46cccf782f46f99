import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { existsSync } from "node:fs";
import spawn from "cross-spawn";
import { messageOf } from "../../../core/errors.js";
import type { StdioTransport } from "../../../core/settings.js";

const WINDOWS = process.platform === "win32";

/** What a program needs to find its files. The gateway's other variables may be secrets, and stay behind. */
const INHERITED = WINDOWS
  ? "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR"
  : "HOME LANG LC_ALL LC_CTYPE LOGNAME PATH SHELL TERM TMPDIR TZ USER";

/** The one place where a server's process is made. It leads a process group, so that its descendants can be ended. */
export function spawnServer({ command, args, env, cwd }: StdioTransport): ChildProcessWithoutNullStreams {
  const options = { cwd, env: environmentWith(env), detached: !WINDOWS, windowsHide: true };
  return spawn(command, args, options) as ChildProcessWithoutNullStreams;
}

function environmentWith(given: Readonly<Record<string, string>>): NodeJS.ProcessEnv {
  // On Windows a config's `Path` must replace our `PATH`, not stand beside it.
  const replaced = new Set(WINDOWS ? Object.keys(given).map((name) => name.toUpperCase()) : []);
  const names = INHERITED.split(" ").filter((name) => !replaced.has(name));
  return { ...Object.fromEntries(names.map((name) => [name, process.env[name]])), ...given };
}

export function whyNotSpawned(error: unknown, { command, cwd }: StdioTransport): string {
  const { code } = error as NodeJS.ErrnoException;
  if (!existsSync(cwd)) return `Its folder ${cwd} does not exist. Correct its cwd.`;
  if (code === "EACCES") return `"${command}" may not be run. Make it executable, or name its interpreter as command.`;
  if (code !== "ENOENT") return `"${command}" could not be run: ${messageOf(error)}.`;
  const missing = /[\\/]/.test(command) ? `"${command}" does not exist.` : `"${command}" is not on PATH.`;
  return /\s/.test(command) ? `${missing} Its arguments belong under args.` : missing;
}
