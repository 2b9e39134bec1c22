import { listRuns } from "../../catalog/index.js";
import type { Unsearched } from "../../read/index.js";
import { defineCommand } from "../command.js";
import { FILTER_FLAGS, filtersFrom } from "../filter-flags.js";
import { LISTING_FLAGS, listingPrinter } from "../listing.js";
import { withProgress } from "../terminal.js";
import { runsCsv, runsTable } from "../views/ls.js";

export default defineCommand({
  summary: "List a store's runs",
  operands: ["[STORE]"],
  flags: {
    ...FILTER_FLAGS,
    limit: { type: "string", value: "COUNT", help: "List only the first so many" },
    "newest-first": { type: "boolean", help: "Start with the newest run" },
    ...LISTING_FLAGS,
  },
  examples: [
    "stagewire ls runs --newest-first --limit 20",
    "stagewire ls runs --tag user=u-17 --since 7d",
    'stagewire ls runs --grep "order 4711"',
    "stagewire ls runs --stage generate --outcome error",
    "stagewire ls s3://evidence/prod --model gpt-4o --csv > runs.csv",
  ],
  async run([store = "runs"], flags) {
    const show = listingPrinter(flags);
    const unsearched: Unsearched[] = [];
    const options = {
      ...filtersFrom(flags),
      limit: flags.limit === undefined ? undefined : Number(flags.limit),
      newestFirst: flags["newest-first"],
      onUnsearched: (run: Unsearched) => unsearched.push(run),
    };
    const runs = await withProgress("Reading runs", (onProgress) => listRuns(store, { ...options, onProgress }));
    const listed = new Set(runs.map(({ id }) => id));
    await show({
      json: { runs, unsearched: flags.grep === undefined && unsearched.length === 0 ? undefined : unsearched },
      csv: () => runsCsv(runs),
      text: () => runsTable(runs),
      // A damaged run's own row says what is wrong with it.
      unsearched: unsearched.filter(({ id }) => flags.grep !== undefined || !listed.has(id)),
    });
    return 0;
  },
});
