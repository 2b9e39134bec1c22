// Bundles the entry points. Few files keep `import "stagewire"` fast; shared chunks keep one copy of each class.
import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

process.chdir(resolve(import.meta.dirname, ".."));

/** In a browser build, `name.browser.ts` stands in for `name.ts`. */
const browserTwins = {
  name: "browser-twins",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const twin = resolve(resolveDir, path.replace(/\.js$/, ".browser.ts"));
      return existsSync(twin) ? { path: twin } : undefined;
    });
  },
};

const common = { bundle: true, target: "es2023", logLevel: "warning" };
const browser = { ...common, platform: "browser", plugins: [browserTwins] };
const libraries = ["record", "verify", "replay", "store", "anchor", "audit"];
const page = "src/audit/report/page/main.tsx";

rmSync("dist/chunks", { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: Object.fromEntries(
      [...libraries.map((name) => [name, `src/${name}/index.ts`]), ["cli", "src/cli/main.ts"]].filter(([, file]) =>
        existsSync(file),
      ),
    ),
    platform: "node",
    format: "esm",
    packages: "external",
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
    outdir: "dist",
  }),
  existsSync("src/verify/index.ts") &&
    build({
      ...browser,
      entryPoints: ["src/verify/index.ts"],
      format: "esm",
      packages: "external",
      outfile: "dist/verify.browser.js",
    }),
  existsSync(page) &&
    build({ ...browser, entryPoints: [page], format: "iife", minify: true, outfile: "dist/report-page.js" }),
]);
