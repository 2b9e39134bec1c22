import { mapBounded, within } from "../../files/index.js";
import { LEDGER_FOLDER } from "../../format/index.js";
import type { Batch } from "../../ledger/index.js";
import { type Store, sideFilesIn } from "../../read/index.js";
import type { VerifyOptions } from "../options.js";
import type { LedgerFacts } from "../policy/ledger-rules.js";
import { checkProvenance } from "../provenance/check.js";
import { DEFAULT_CLOCK_TOLERANCE } from "../provenance/roots.js";
import { fail, ledgerRow, notRun, pass, type Row } from "../report.js";

/** Checks the batches alone: their links, lists, roots, times and anchors. */
export async function examineLedger(store: Store, options: VerifyOptions): Promise<LedgerFacts & { rows: Row[] }> {
  const { batches, entries, faults, conflicts } = await store.ledger.scan();
  const rows = [
    ...faults.map((fault) => ledgerRow("batches", fault, LEDGER_FOLDER)),
    ...conflicts.map((conflict) => fail("batches", "ledger-conflict", conflict, LEDGER_FOLDER)),
  ];
  const sound = rows.length === 0;
  const last = batches.at(-1);
  if (last && sound) {
    rows.push(pass("batches", `every batch is whole and linked, up to batch ${last.number}, ${last.digest}`));
  }
  const more = [...checkTimes(batches, options), ...(await checkAnchors(store, batches, options))];
  return { rows: [...rows, ...more], batches, entries, sound };
}

/** A wrong clock alters no evidence, so it is no FAIL. But periods and ages rest on these times. */
function checkTimes(batches: Batch[], { roots }: VerifyOptions): Row[] {
  const tolerance = (roots?.clockTolerance ?? DEFAULT_CLOCK_TOLERANCE) * 1000;
  return batches.flatMap(({ number, time, folder, runs }, at) => {
    const before = batches[at - 1];
    const late = runs.find(({ ended = time }) => Date.parse(ended) - Date.parse(time) > tolerance);
    const later =
      before && before.time > time
        ? `batch ${before.number}, at ${before.time}`
        : late && `the end of run ${late.id}, at ${late.ended}`;
    if (later === undefined) return [];
    return notRun(
      "times",
      "batch-backdated",
      `batch ${number} is dated ${time}, before ${later}. A clock was wrong`,
      folder,
    );
  });
}

/** An anchor of one batch covers all before it, through the links. What follows the last is open to rewriting. */
async function checkAnchors(store: Store, batches: Batch[], { roots }: VerifyOptions): Promise<Row[]> {
  const ofEach = await mapBounded(batches, async ({ digest, folder, time }) => {
    const sideFiles = sideFilesIn(within(store.files, folder));
    const subject = { sideFiles, head: digest, latestTime: time, records: [], isBatch: true };
    const rows = (await checkProvenance(subject, { roots })).filter(({ code }) => code !== "unsigned");
    return rows.map((row) => ({ ...row, subject: [folder, row.subject ?? []].flat().join("/") }));
  });
  const covering = ofEach.findLastIndex((rows) =>
    rows.some((row) => row.name === "originality" && row.result === "PASS"),
  );
  const rows = ofEach.flatMap((rows, at) => rows.filter(({ result }) => result !== "PASS" || at === covering));
  const [covered, last] = [batches[covering]?.number ?? 0, batches.at(-1)?.number ?? 0];
  if (covered === last) return rows;
  const open = covered + 1 === last ? `batch ${last}` : `batches ${covered + 1} to ${last}`;
  const detail = `no anchor that checks covers ${open}, so the store's owner could have replaced or dropped the ledger's end`;
  return [...rows, notRun("originality", "batch-unanchored", detail, LEDGER_FOLDER)];
}
