import { defineConfig } from "vitest/config";

// A suite needs more than Node, so it runs only when scripts/suites.sh names it.
const suite = process.env.STAGEWIRE_SUITE;

export default defineConfig({
  test: {
    include: [suite ? `test/suites/${suite}/**/*.test.ts` : "test/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...(suite ? [] : ["test/suites/**"])],
    globalSetup: "test/support/build.ts",
    maxWorkers: suite ? undefined : "100%",
    testTimeout: suite ? 600_000 : 60_000,
    hookTimeout: suite ? 600_000 : 60_000,
  },
});
