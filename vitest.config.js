import { readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

// A suite needs more than Node, so it runs only when scripts/suites.sh names it.
const suite = process.env.STAGEWIRE_SUITE;

// These depend on what a process has hooked and which secrets it has learned, so each file gets a new one.
const isolated = [
  "test/{record,capture,redact,replay,anchor/review}/**/*.test.ts",
  "test/**/*.browser.test.ts",
  "test/integrations/register/class-patcher.test.ts",
  // A child's peak memory starts from its parent's size.
  "test/verify/limits.test.ts",
];

const project = (name, test) => ({ extends: true, test: { name, ...test } });

/** As in scripts/build.js, importing a WebAssembly file gives its bytes. */
const wasmAsBytes = {
  name: "wasm-as-bytes",
  enforce: "pre",
  load: (id) =>
    id.endsWith(".wasm") ? `export default Buffer.from("${readFileSync(id, "base64")}", "base64");` : undefined,
};

export default defineConfig({
  plugins: [wasmAsBytes],
  test: {
    globalSetup: "test/support/build.ts",
    // Node loads the bundles itself, as it does for users.
    server: { deps: { external: [/\/dist\/.*\.js$/], inline: [/\.wasm$/] } },
    experimental: { fsModuleCache: true },
    testTimeout: suite ? 600_000 : 60_000,
    hookTimeout: suite ? 600_000 : 60_000,
    ...(suite
      ? { include: [`test/suites/${suite}/**/*.test.ts`] }
      : {
          maxWorkers: "100%",
          projects: [
            project("isolated", { include: isolated, exclude: ["test/{suites,bench}/**"] }),
            project("shared", {
              include: ["test/**/*.test.ts"],
              exclude: ["test/{suites,bench}/**", ...isolated],
              isolate: false,
            }),
          ],
        }),
  },
});
