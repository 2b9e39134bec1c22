import { querySql } from "../../catalog/index.js";
import { counted } from "../../util/index.js";
import { defineCommand } from "../command.js";
import { cellText, LISTING_FLAGS, listingPrinter } from "../listing.js";
import { paint, table, withProgress } from "../terminal.js";

export default defineCommand({
  summary: "Query a store's runs, stages and calls with SQL",
  operands: ["STORE", "QUERY"],
  flags: LISTING_FLAGS,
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
