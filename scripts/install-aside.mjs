// Installs what only a suite or a benchmark needs into a cache folder, so that a clone stays quick to set up.
// Usage: node scripts/install-aside.mjs NAME PACKAGE...   It prints the folder's node_modules.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const [name, ...packages] = process.argv.slice(2);
const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "toolcard", name);
mkdirSync(folder, { recursive: true });
const quietly = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
execFileSync("npm", ["install", "--prefix", folder, ...quietly, ...packages], { stdio: ["ignore", 2, 2] });
console.log(join(folder, "node_modules"));
