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
  notes: [
    `A POST is read as a model call if its path ends in one of these, on any host:
  OpenAI     /chat/completions, /completions, /responses, /embeddings, /batches,
             /images/{generations,edits,variations}, /audio/{transcriptions,translations}
  Anthropic  /messages, /messages/batches, and on Vertex :rawPredict and :streamRawPredict
  Gemini     :generateContent, :streamGenerateContent, /interactions, :embedContent,
             :batchEmbedContents, :batchGenerateContent, :asyncBatchEmbedContent
  Vertex     An embedding model's :predict
  Bedrock    /converse, /converse-stream, /invoke, /invoke-with-response-stream
  Cohere     /v1/chat, /v2/chat, /v1/embed, /v2/embed, /rerank
  Voyage     /multimodalembeddings, /contextualizedembeddings
  Ollama     /api/chat, /api/generate, /api/embed, /api/embeddings
  AI SDK     The gateway's /language-model, /embedding-model and the like`,
    "Another POST counts as a call to an unknown API if it names a model, goes to a model vendor's host, or is " +
      "answered with token counts. So does a WebSocket to a model. Free calls are left out.",
    "--stage and --model also choose among a run's calls. The tokens of a batch or a background response go to " +
      "the earliest run that has it, once some chosen run has fetched its counts.",
    "Prices go by the vendor whose host was called, or else by the model's name, at the time of the call. They " +
      "cover cached tokens, long prompts, generated images, and batches at OpenAI, Azure, Anthropic and Google. " +
      "Other batches, and models on Ollama, have no price.",
    `--json prints { rows, total, unsearched }. A row has these members:
  key                      The model, day (in UTC), stage or tag, or null
  calls, input, output     The calls and their billed tokens
  cachedInput, cacheWrite  The parts of input that were read from a cache, and written to one
  cost                     US dollars, or null if some tokens have no price or no call has counts
  knownCost                The cost of the calls that have a price
  unpriced, uncounted      How many calls have no known price, and how many have no token counts
  unknownApi               How many of the uncounted calls went to an unknown API`,
    "The total also has complete, which is false if more tokens may have been billed: a call that the vendor " +
      "did not refuse has missing or low counts, or a run may lack a call.",
  ],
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
