import { columnTypesIn, querySql, TABLES } from "../../catalog/index.js";
import { counted } from "../../util/index.js";
import { defineCommand } from "../command.js";
import { cellText, LISTING_FLAGS, listingPrinter } from "../listing.js";
import { paint, table, withProgress } from "../terminal.js";

const TABLE_NOTES = TABLES.map((name) => {
  const columns = columnTypesIn(name).map(([column, type]) => (type === "STRING" ? column : `${column} ${type}`));
  return `${name}: ${columns.join(", ")}`;
});

export default defineCommand({
  summary: "Query a store's runs, stages and calls with SQL",
  operands: ["STORE", "QUERY"],
  flags: LISTING_FLAGS,
  notes: [
    "QUERY is DuckDB's SQL, and needs the package @duckdb/node-api. --json prints { rows }. The tables follow. " +
      "A column with no type is a string. Each table also has day, the date in UTC on which the run started.",
    ...TABLE_NOTES,
    `Some columns need explaining:
  tags, config      JSON objects, so tags->>'user' reads one member
  replaced_tags     A JSON list of the [name, value] that the run had before, or null
  cites, traces     JSON lists of run ids and of trace ids
  setup             A JSON list of the versions, settings and models that \`changes\` compares
  missing_calls     Why a model call may have no row or low counts, or null
  api               Null for an exchange that is no model call, and unknown for an unknown API
  *_tokens          As in \`usage\`. There is no cost, since prices are corrected after the fact
  job               The id of a background response, a batch or a file of results. Each poll and
                    download has rows, so a sum over these rows may count tokens twice
  job_result        Numbers a batch's results from 1. It is 0 for a request billed by itself
  job_results_file  The file that holds a batch's results
  digest            Joins uses to chunks, and so to every ingest that has the chunk`,
    "seal writes the files of uses only once the store has an ingest, or for a run that cites another. The seal " +
      "that adds the first ingest reads the earlier runs again.",
  ],
  examples: [
    'stagewire sql runs "SELECT outcome, count(*) FROM runs GROUP BY ALL"',
    'stagewire sql s3://evidence/prod "SELECT origin, status, count(*) FROM calls GROUP BY ALL" --csv',
  ],
  async run([store, query], flags) {
    const show = listingPrinter(flags);
    const { columns, rows, unsearched } = await withProgress("Reading runs", (onProgress) =>
      querySql(String(store), String(query), onProgress),
    );
    const cells = rows.map((row) => columns.map((column) => row[column]));
    const heading = columns.map((column) => paint("bold", cellText(column)));
    await show({
      json: { rows, unsearched: unsearched.length === 0 ? undefined : unsearched },
      csv: () => [columns, ...cells],
      text: () =>
        `${table([heading, ...cells.map((row) => row.map((cell) => cellText(cell ?? "NULL")))])}\n\n${counted(rows.length, "row")}`,
      unsearched,
    });
    return 0;
  },
});
