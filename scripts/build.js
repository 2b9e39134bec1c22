// Bundles the entry points, unless that is done already.
// A package among `dependencies` stays outside. Of one among `devDependencies`, the part that is used goes inside.
// "Add a dependency" in docs/architecture.md says which belongs where.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, posix, relative, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { licenceComment } from "./licences.js";
import { unlessCurrent } from "./unless-current.js";

process.chdir(resolve(import.meta.dirname, ".."));

/** In a browser build, `name.browser.ts` stands in for `name.ts`. */
const browserTwins = {
  name: "browser-twins",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const twin = resolve(resolveDir, path.replace(/\.js$/, ".browser.ts"));
      return existsSync(twin) ? { path: twin, sideEffects: false } : undefined;
    });
  },
};

/** Takes these names from the recorder's own bundle, so that an application loads it once. */
const builtRecorder = {
  name: "built-recorder",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/record\.js$/, namespace: "recorder" }, ({ path }) => ({ path, external: true }));
    bundler.onResolve({ filter: /^(\.\.\/)+record\/index\.js$/ }, () => ({ path: "index", namespace: "recorder" }));
    bundler.onLoad({ filter: /^/, namespace: "recorder" }, () => ({
      contents: 'export * from "./index.js"; export { current, RecordError, run, stage } from "./record.js";',
      resolveDir: "src/record",
    }));
  },
};

/** Large bundled libraries. Each becomes one file of dist/vendor, which the ES modules and their CommonJS copies share. */
const VENDORED = {
  "@secretlint/core": "secretlint",
  "@secretlint/secretlint-rule-preset-recommend": "secretlint-rules",
  "@zip.js/zip.js/lib/zip-core-native.js": "zip",
  "age-encryption": "age",
  "compress-commons": "zip-writer",
  hyparquet: "hyparquet",
  "hyparquet-writer": "hyparquet-writer",
};

/** Dependencies that are ES modules only. Jest cannot load those, so our CommonJS copies get a file of dist/vendor. */
const ESM_ONLY = {
  "@noble/hashes/legacy.js": "noble-legacy",
  "@noble/hashes/sha2.js": "noble-sha2",
  "@noble/hashes/sha3.js": "noble-sha3",
  "@noble/hashes/utils.js": "noble-utils",
  asn1js: "asn1js",
  "modern-tar": "modern-tar",
  pkijs: "pkijs",
};

/** Marks an import of one of these libraries, for `write` to turn into a path. As an entry point, it is the library itself. */
const vendored = (files) => ({
  name: "vendored",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path, kind, importer, namespace }) => {
      // hyparquet-writer has a version of hyparquet of its own.
      if (!Object.hasOwn(files, path) || namespace === "library" || importer.includes("hyparquet-writer")) return;
      if (kind === "entry-point") return { path, namespace: "library" };
      return { path: `vendored:${files[path]}.cjs`, external: true, sideEffects: false };
    });
    // Each name is spelt out, or an `import` would not find those of a CommonJS library in its bundle.
    bundler.onLoad({ filter: /^/, namespace: "library" }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => /^(?!default$|__esModule$)\w+$/.test(name));
      return { contents: `export { ${names} } from "${path}";`, resolveDir: "." };
    });
  },
});

const { version, dependencies, devDependencies, peerDependencies, exports } = JSON.parse(
  readFileSync("package.json", "utf8"),
);
const installed = Object.keys({ ...dependencies, ...peerDependencies });

/** Leaves installed packages outside. Unlike the option `external`, this drops an import that a bundle does not use. */
const installedOutside = {
  name: "installed-outside",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      installed.some((name) => `${path}/`.startsWith(`${name}/`))
        ? { path, external: true, sideEffects: false }
        : undefined,
    );
  },
};

const entries = Object.keys(exports).flatMap((subpath) => subpath.match(/^\.\/(\w+)$/)?.[1] ?? []);
const overTheRecorder = ["server", "agent", "register", "register-sync"];
const libraries = entries.filter((name) => !overTheRecorder.includes(name));

/** An install has a limit on its size. The names stay, for stack traces. */
const compact = { minifyWhitespace: true, minifySyntax: true, lineLimit: 120 };
const node = { platform: "node", format: "esm", outdir: "dist" };
// A folder's index also names files that need Node or another package. A bundle that uses none of them drops them.
const browser = {
  platform: "browser",
  plugins: [browserTwins],
  external: ["node:*", "@aws-sdk/*"],
  loader: { ".wasm": "binary" },
  // The Brotli decoder could fetch its WebAssembly from there, but we hand it the bytes.
  define: { "import.meta.url": "undefined" },
};

const isNode = (path) => path.startsWith("node:");
const sourcesOf = (names) => Object.fromEntries(names.map((name) => [name, `src/entry/${name}.ts`]));

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  const vendor = posix.relative(dirname(file), "dist/vendor") || ".";
  // The page is only ever copied into HTML, and would be a sixth of the package.
  if (file.startsWith("dist/report-page.")) writeFileSync(`${file}.gz`, gzipSync(text));
  else writeFileSync(file, text.replaceAll('"vendored:', `"${vendor.replace(/^(?!\.)/, "./")}/`));
}

/** Writes each file with the licences of what is inside it, and gives its text and what it imports. */
async function bundle({ mayImport = () => true, ...options }) {
  const settings = { bundle: true, target: "es2023", logLevel: "warning", metafile: true, write: false };
  const { metafile, outputFiles } = await build({ ...settings, ...options });
  return outputFiles.map(({ path, text }) => {
    const file = relative(".", path).replaceAll("\\", "/");
    const { inputs, imports } = metafile.outputs[file];
    const stray = imports.find(({ path }) => !mayImport(path));
    if (stray) throw new Error(`${file} must not import ${stray.path}.`);
    const source = text + licenceComment(Object.keys(inputs));
    write(file, source);
    return [file, { source, imports: imports.filter(({ external }) => !external).map(({ path }) => path) }];
  });
}

/**
 * The same files as CommonJS, for loaders that cannot require an ES module, such as Jest's. Node itself follows the
 * `module-sync` condition, and so has one copy of the code.
 */
async function writeCommonJs(bundles) {
  // `register` awaits its config file, which CommonJS cannot.
  const names = ["record", ...entries].map((name) => (name === "register" ? "register-sync" : name));
  const files = new Set(names.map((name) => `dist/${name}.js`));
  for (const file of files) for (const imported of bundles.get(file).imports) files.add(imported);
  write("dist/commonjs/package.json", '{ "type": "commonjs", "sideEffects": ["**/register-sync.js"] }\n');
  const convert = async (file) => {
    const { source } = bundles.get(file);
    const url = source.includes("import.meta")
      ? 'const moduleUrl = require("node:url").pathToFileURL(__filename).href;'
      : "";
    const { code } = await transform(source, {
      format: "cjs",
      platform: "node",
      ...compact,
      // Only the recorder's names show in an application's own stack traces.
      minifyIdentifiers: file !== "dist/record.js",
      supported: { "dynamic-import": false },
      define: { "import.meta.url": "moduleUrl" },
      banner: `"use strict";${url}`,
    });
    const loadable = code.replace(/\brequire\("([^"]+)"\)/g, (call, name) =>
      Object.hasOwn(ESM_ONLY, name) ? `require("vendored:${ESM_ONLY[name]}.cjs")` : call,
    );
    write(file.replace("dist/", "dist/commonjs/entry/"), loadable);
  };
  await Promise.all([...files].map(convert));
}

async function bundleAll() {
  const outputs = await Promise.all([
    bundle({
      ...node,
      entryPoints: { ...sourcesOf(libraries), cli: "src/cli/main.ts" },
      plugins: [installedOutside, vendored(VENDORED)],
      ...compact,
      splitting: true,
      chunkNames: "chunks/[name]-[hash]",
    }),
    bundle({
      entryPoints: Object.entries({ ...VENDORED, ...ESM_ONLY }).map(([name, out]) => ({ in: name, out })),
      platform: "node",
      format: "cjs",
      plugins: [vendored({ ...VENDORED, ...ESM_ONLY })],
      // zip.js looks for its web workers there, and we start none.
      define: { "import.meta.url": "undefined" },
      // That package is a copy of Node's own streams.
      alias: { "readable-stream": "node:stream" },
      minify: true,
      outdir: "dist/vendor",
      outExtension: { ".js": ".cjs" },
    }),
    // Every application pays for importing the recorder, and each further file costs it about 2 ms.
    bundle({
      ...node,
      entryPoints: sourcesOf(["record"]),
      external: [...installed, ...Object.keys(devDependencies)].filter((name) => name !== "ulid"),
      mayImport: isNode,
    }),
    bundle({
      ...node,
      entryPoints: sourcesOf(overTheRecorder),
      ...compact,
      packages: "external",
      plugins: [builtRecorder],
      mayImport: (path) => path === "./record.js" || isNode(path),
    }),
    bundle({
      ...browser,
      entryPoints: ["src/entry/verify.ts"],
      format: "esm",
      plugins: [browserTwins, installedOutside],
      minify: true,
      outfile: "dist/verify.browser.js",
      mayImport: (path) => !isNode(path),
    }),
    bundle({
      ...browser,
      entryPoints: ["src/view/page/main.tsx"],
      define: { ...browser.define, STAGEWIRE_VERSION: JSON.stringify(version) },
      format: "iife",
      minify: true,
      legalComments: "none",
      outfile: "dist/report-page.js",
      mayImport: () => false,
    }),
  ]);
  await writeCommonJs(new Map(outputs.flat()));
}

await unlessCurrent("bundles", (file) => !file.endsWith(".d.ts"), bundleAll);
