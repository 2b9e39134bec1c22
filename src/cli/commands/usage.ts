import { type UsageReport, type UsageRow, usageOf } from "../../catalog/index.js";
import { counted, grouped } from "../../util/index.js";
import { defineCommand, valueFlag } from "../command.js";
import { FILTER_FLAGS, filtersFrom } from "../filter-flags.js";
import { LISTING_FLAGS, listingPrinter } from "../listing.js";
import { paint, safeLine, table, withProgress } from "../terminal.js";

export default defineCommand({
  summary: "Count a store's model calls, their tokens and their estimated cost",
  operands: ["[STORE]"],
  flags: {
    by: valueFlag("KEY", "model, day, stage or tag:KEY (default: model)"),
    ...FILTER_FLAGS,
    ...LISTING_FLAGS,
  },
  examples: [
    "stagewire usage runs --since 30d",
    "stagewire usage runs --by day --model gpt-4o",
    "stagewire usage s3://evidence/prod --by tag:tenant --csv > tenants.csv",
  ],
  async run([store = "runs"], flags) {
    const show = listingPrinter(flags);
    const { by = "model" } = flags;
    const report = await withProgress("Reading runs", (onProgress) =>
      usageOf(store, { ...filtersFrom(flags), by, onProgress }),
    );
    await show({
      json: { ...report, note: COST_NOTE },
      csv: () => usageCsv(report),
      text: () => usageTable(report, by),
      unsearched: report.unsearched,
    });
    return 0;
  },
});

const COST_NOTE = "Cost is an estimate in US dollars, from list prices for tokens.";

function usageTable({ rows, total }: UsageReport, by: string): string {
  if (rows.length === 0)
    return total.complete ? "No model calls." : "No model calls were found, but some may be missing.";
  const line = (row: UsageRow, key: string): string[] => [
    safeLine(key),
    ...[row.calls, row.input, row.cachedInput, row.output].map(grouped),
    costText(row),
  ];
  const lines = [
    [safeLine(by.replace(/^tag:/i, "").toUpperCase()), "CALLS", "INPUT", "CACHED", "OUTPUT", "COST"],
    ...rows.map((row) => line(row, row.key ?? "(none)")),
    ...(rows.length > 1 ? [line(total, "Total")] : []),
  ];
  const widths = lines.reduce(
    (most, cells) => cells.map((cell, column) => Math.max(most[column] ?? 0, cell.length)),
    [0],
  );
  const [head = [], ...body] = lines.map((cells) =>
    cells.map((cell, column) => (column === 0 ? cell : cell.padStart(widths[column] ?? 0))),
  );
  return [
    table([head.map((cell) => paint("bold", cell)), ...body]),
    "",
    COST_NOTE,
    ...(total.unpriced > 0 ? [`No price is known for ${counted(total.unpriced, "call")}.`] : []),
    ...(total.uncounted > 0
      ? [`The tokens and cost leave out ${counted(total.uncounted, "call")} with no token counts.`]
      : []),
    ...(total.unknownApi > 0
      ? [`Of those, ${grouped(total.unknownApi)} went to an API that stagewire cannot read.`]
      : []),
    ...(total.complete ? [] : ["The total is not complete: more tokens may have been billed."]),
  ].join("\n");
}

function costText({ cost, knownCost }: UsageRow): string {
  if (knownCost === null) return "unknown";
  const dollars = knownCost > 0 && knownCost < 0.00005 ? "<$0.0001" : `$${knownCost.toFixed(4)}`;
  return cost === null ? `unknown + ${dollars}` : dollars;
}

const CSV_COLUMNS = [
  "key",
  "calls",
  "input",
  "output",
  "cost",
  "cachedInput",
  "cacheWrite",
  "knownCost",
  "unpriced",
  "uncounted",
  "unknownApi",
] satisfies (keyof UsageRow)[];

function usageCsv({ rows }: UsageReport): unknown[][] {
  return [CSV_COLUMNS, ...rows.map((row) => CSV_COLUMNS.map((column) => row[column]))];
}
