// Makes a fresh clone ready to run: installs what is missing, then builds. Stdout stays free for the caller.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const cwd = fileURLToPath(new URL("..", import.meta.url));
const installed = existsSync(`${cwd}/node_modules/.package-lock.json`);
if (!installed) console.error("Installing. SQLite compiles for about two minutes where no prebuilt binary can be had.");
// `npm ci` builds too, through the `prepare` script.
execSync(installed ? "npm run --silent build" : "npm ci --include=dev", { cwd, stdio: ["ignore", 2, 2] });
