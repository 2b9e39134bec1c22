// What `ls`, `usage` and `sql` share: rows as a table, as JSON or as CSV.
import type { Unsearched } from "../read/index.js";
import { JSON_FLAG, switchFlag, UsageError } from "./command.js";
import { print, printJson, safeLine } from "./terminal.js";
import { unsearchedLines } from "./views/sections.js";

export const LISTING_FLAGS = {
  json: JSON_FLAG,
  csv: switchFlag("Print CSV instead of a table"),
} as const;

interface Listing {
  json: unknown;
  /** The first row holds the column names. */
  csv(): unknown[][];
  text(): string;
  unsearched: Unsearched[];
}

/** Checks the flags before any work is done, and gives the function that prints. */
export function listingPrinter({ json, csv }: { json?: boolean; csv?: boolean }): (listing: Listing) => Promise<void> {
  if (json && csv) throw new UsageError("Give --json or --csv, not both.");
  return async (listing) => {
    if (json) return printJson(listing.json);
    print(csv ? await csvOf(listing.csv()) : listing.text());
    const doubts = unsearchedLines(listing.unsearched).join("\n");
    if (doubts === "") return;
    if (csv) process.stderr.write(`${doubts}\n`);
    else print(`\n${doubts}`);
  };
}

/** No cell can run as a formula in a spreadsheet, or steer a terminal. */
export async function csvOf(rows: unknown[][]): Promise<string> {
  const { stringify } = await import("csv-stringify/sync");
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "number" ? cell : cellText(cell))));
  // Only text is escaped, so that a negative number stays a number.
  const cast = { number: (number: number) => ({ value: String(number), escape_formulas: false }) };
  return stringify(cells, { escape_formulas: true, eof: false, cast });
}

export function cellText(cell: unknown): string {
  return safeLine(typeof cell === "object" && cell !== null ? JSON.stringify(cell) : String(cell ?? ""));
}
