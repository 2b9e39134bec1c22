import { listRuns } from "../../catalog/index.js";
import { type ListedRun, readsContent, type Unsearched } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, switchFlag, valueFlag } from "../command.js";
import { FILTER_FLAGS, filtersFrom } from "../filter-flags.js";
import { LISTING_FLAGS, listingPrinter } from "../listing.js";
import { paint, safeLine, table, withProgress } from "../terminal.js";

export default defineCommand({
  summary: "List a store's runs",
  operands: ["[STORE]"],
  flags: {
    ...FILTER_FLAGS,
    limit: valueFlag("COUNT", "List only the first so many"),
    "newest-first": switchFlag("Start with the newest run"),
    ...LISTING_FLAGS,
  },
  notes: [
    "A run must pass every filter, and a repeated filter must hold for each value. A date without a zone is " +
      "UTC. A deleted run was sealed and is now gone. Erased and deleted runs have no records, so only --state " +
      "finds them.",
    "--grep reads values, kept files, settings, facts, tags, errors, URLs, headers, bodies and the files that a " +
      "crash left. It first undoes compression, base64, JSON escapes and URL encoding, and joins streams. It " +
      "searches binary data as UTF-8, UTF-16 and Latin-1. A text of under 7 characters is not sought in digests " +
      "or base64, and must be a whole word in a header.",
    "--has compares whole strings, in their letter case, in values, database rows, facts, tags and any JSON in " +
      "those or in a body. It does not match a number or a member's name.",
    "Some runs cannot be searched in full: their data was withheld or lost, they have not closed, or they hold " +
      "a compressed file such as a PDF. Each is named with its reason, and the exit code stays 0. It is 2 if " +
      "the identity does not open some encrypted run.",
    "--json prints { runs, unsearched }. Each run has id, state, started, ended, outcome, complete, records, " +
      "stages, models, head, batch, note and tags. --csv has the column tags only if some run has a tag, and puts " +
      "' before a cell that a spreadsheet would run as a formula.",
  ],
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
    let hasUnopened = false;
    const options = {
      ...filtersFrom(flags),
      limit: flags.limit === undefined ? undefined : Number(flags.limit),
      newestFirst: flags["newest-first"],
      onUnsearched: (run: Unsearched) => unsearched.push(run),
      onUnopened() {
        hasUnopened = true;
      },
    };
    const runs = await withProgress("Reading runs", (onProgress) => listRuns(store, { ...options, onProgress }));
    const listed = new Set(runs.map(({ id }) => id));
    await show({
      json: { runs, unsearched: !readsContent(options) && unsearched.length === 0 ? undefined : unsearched },
      csv: () => runsCsv(runs),
      text: () => runsTable(runs, hasUnopened),
      // A damaged run's own row says what is wrong with it.
      unsearched: unsearched.filter(({ id }) => readsContent(options) || !listed.has(id)),
    });
    return hasUnopened ? 2 : 0;
  },
});

function runsTable(runs: ListedRun[], hasUnopened: boolean): string {
  const among = hasUnopened ? " among those that could be opened" : "";
  if (runs.length === 0) return `No runs${among}.`;
  const columns: [heading: string, cell: (run: ListedRun) => string][] = [
    ["RUN", ({ id }) => id],
    ["STARTED", ({ started }) => started?.replace(/\.\d+Z$/, "Z") ?? ""],
    ["STATE", ({ state }) => state],
    ["OUTCOME", ({ outcome }) => outcome ?? ""],
    ["COMPLETE", ({ complete }) => (complete === null ? "" : complete ? "yes" : "no")],
    ["STAGES", ({ stages }) => abridged(stages)],
    ["MODELS", ({ models }) => abridged(models)],
    ["TAGS", ({ tags }) => pairsOf(tags).join(" ")],
    ["NOTE", ({ note }) => note ?? ""],
  ];
  const used = columns.filter(([, cell]) => runs.some((run) => cell(run) !== ""));
  const rows = runs.map((run) => used.map(([, cell]) => safeLine(cell(run))));
  return `${table([used.map(([heading]) => paint("bold", heading)), ...rows])}\n\n${counted(runs.length, "run")}${among}`;
}

function abridged(names: string[]): string {
  return names.length > 3 ? `${names[0]} … ${names.at(-1)} (${names.length})` : names.join(", ");
}

const CSV_COLUMNS = [
  "id",
  "state",
  "started",
  "ended",
  "outcome",
  "records",
  "stages",
  "models",
  "head",
  "batch",
  "note",
  "complete",
] satisfies (keyof ListedRun)[];

function runsCsv(runs: ListedRun[]): unknown[][] {
  const cell = (run: ListedRun, column: keyof ListedRun): string =>
    (column === "tags" ? pairsOf(run.tags) : [run[column] ?? []].flat()).join("; ");
  // The column for tags appears only if a run has one, so that a program which expects fixed columns keeps working.
  const hasTags = runs.some(({ tags }) => pairsOf(tags).length > 0);
  const columns = [...CSV_COLUMNS, ...(hasTags ? (["tags"] as const) : [])];
  return [columns, ...runs.map((run) => columns.map((column) => cell(run, column)))];
}

function pairsOf(tags: Record<string, string>): string[] {
  return Object.entries(tags).map(([key, value]) => `${key}=${value}`);
}
