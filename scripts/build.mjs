// Compiles src/ into dist/.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: ["ignore", 2, 2] });
if (existsSync("dist/cli/main.js")) chmodSync("dist/cli/main.js", 0o755);
process.exitCode = status ?? 1;
