import { type PackResult, RECORDS_HOLD } from "../../audit/index.js";
import { digestHex } from "../../format/index.js";
import { counted } from "../../util/index.js";
import { paint, safeLine, table } from "../terminal.js";
import { unsearchedLines } from "./sections.js";

const STATES = { included: "", erased: "erased", missing: "MISSING" };

export function packView({ out, draw, content, runs, cited, documents, untraced, unsearched }: PackResult): string {
  const terms = draw && [
    ["  Seed", safeLine(draw.seed)],
    ["  Count", String(draw.count)],
    ["  Ledger head", draw.ledgerHead],
    ...(draw.since ? [["  Since", draw.since]] : []),
    ...(draw.until ? [["  Until", draw.until]] : []),
  ];
  const missing = runs.filter(({ state }) => state === "missing").length;
  return [
    terms
      ? `Drew ${runs.length} of ${counted(draw.population, "sealed run")}.\n${table(terms)}`
      : `Packed ${counted(runs.length, "run")}. The pack says that you chose ${runs.length === 1 ? "it" : "them"}.`,
    table([
      ...runs.map(({ id, state }) => [`  ${safeLine(id)}`, STATES[state]]),
      ...cited.map(({ id }) => [
        `  ${safeLine(id)}`,
        documents.some(({ run }) => run === id) ? "ingest: records, and the documents below" : "cited: records only",
      ]),
    ]),
    documents.length > 0 && documentsView(documents),
    untraced
      .map(({ id, reason }) => paint("yellow", safeLine(`A document of ${id} may be missing: ${reason}.`)))
      .join("\n"),
    unsearchedLines(unsearched).join("\n"),
    !content && `The runs' content is left out. ${RECORDS_HOLD}`,
    missing > 0 && paint("red", `The store has lost ${counted(missing, "drawn run")}, so the pack will not verify.`),
    `Wrote ${safeLine(out)}. Check it with \`stagewire verify\` before you hand it over.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Whoever hands the pack over should see which documents leave with it. */
function documentsView(documents: PackResult["documents"]): string {
  const rows = documents.map(({ document, version, carried }) => [
    `  ${safeLine(document)}`,
    digestHex(version).slice(0, 12),
    carried ? "" : "named only: its passages are in another document too",
  ]);
  return `The runs used ${counted(documents.length, "document")}:\n${table(rows)}`;
}
