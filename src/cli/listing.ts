// What `ls`, `usage` and `sql` share: rows as a table, as JSON or as CSV.
import type { Unsearched } from "../read/index.js";
import { JSON_FLAG, UsageError } from "./command.js";
import { csvOf } from "./csv.js";
import { print, printJson } from "./terminal.js";
import { unsearchedLines } from "./views/sections.js";

export const LISTING_FLAGS = {
  json: JSON_FLAG,
  csv: { type: "boolean", help: "Print CSV instead of a table" },
} as const;

export interface Table {
  json: unknown;
  /** The first row is the head. */
  csv(): unknown[][];
  text(): string;
  unsearched: Unsearched[];
}

/** Checks the flags before any work is done, and gives the function that prints. */
export function listingPrinter({ json, csv }: { json?: boolean; csv?: boolean }): (listing: Table) => Promise<void> {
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
