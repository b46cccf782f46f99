// Bundles the compiled command line in place. A host waits for a gateway's start, and most of that was finding and
// loading several hundred small files. Each command, and all else that is imported on use, stays a chunk of its own.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = join(root, "dist/cli");
/** What every start loads. Other packages stay where npm put them. */
const AT_START = /^(@bufbuild\/|(commander|fastest-levenshtein|jsonc-parser|smol-toml|yaml|zod)(\/|$))/;

const ownFiles = {
  name: "own-files",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "entry-point" || AT_START.test(path) ? undefined : { external: true },
    );
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(join(root, "dist"))) return undefined;
      // A file goes on finding its neighbours from where it was compiled to.
      const home = JSON.stringify(`./${relative(outdir, path).replaceAll(sep, "/")}`);
      const contents = readFileSync(path, "utf8")
        .replaceAll("import.meta.url", `new URL(${home}, import.meta.url).href`)
        .replace(/lazyPackage\(("@bufbuild\/[^"]+")\)/g, "lazyPackage($1, () => require($1))");
      return { contents, resolveDir: dirname(path) };
    });
  },
};

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: [join(outdir, "main.js")],
  outdir,
  allowOverwrite: true,
  chunkNames: "bundled-[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  conditions: ["import"],
  preserveSymlinks: true,
  banner: {
    js: `import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);`,
  },
  plugins: [ownFiles],
  metafile: true,
  logLevel: "warning",
});

const bundled = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
);
const notices = [...bundled].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
  const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [
    `${name} ${version}, ${license}`,
    ...files.map((file) => readFileSync(join(root, folder, file), "utf8")),
  ].join("\n\n");
});
writeFileSync(join(outdir, "bundled-licences.txt"), notices.join(`\n${"-".repeat(80)}\n`));
