// Bundles the console's pages into dist/console/pages, so that the package needs nothing for them when it runs.
import { copyFileSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const inCheckout = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const outdir = inCheckout("dist/console/pages");

await build({
  entryPoints: { console: inCheckout("console/main.tsx") },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  alias: { "node:crypto": inCheckout("console/random-uuid.ts") },
  banner: { js: `/*! Includes Preact.\n${readFileSync(inCheckout("node_modules/preact/LICENSE"), "utf8")}*/` },
  logLevel: "warning",
});
for (const name of ["index.html", "icon.svg"]) copyFileSync(inCheckout(`console/${name}`), `${outdir}/${name}`);
