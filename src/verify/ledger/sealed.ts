// Compares a run with what the ledger sealed under its name.

import type { LedgerEntry } from "../../ledger/index.js";
import type { ExaminedRun } from "../chain/run.js";
import { fail, notRun, type Row } from "../report.js";

type Sealed = NonNullable<LedgerEntry["sealed"]>;

/** Whether the run holds a proof that was checked, and lies under its own name. */
export function isProven(name: string, { run, rows }: ExaminedRun): boolean {
  return run?.id === name && rows.some((row) => row.name === "inclusion");
}

export function checkSealed(name: string, sealed: Sealed, examined: ExaminedRun): Row[] {
  const { rows, checked, run, ended } = examined;
  if (run?.head !== sealed.head) {
    // A manifest that cannot be fetched, as from an archive tier, says nothing of the head.
    if (!run && rows.some(({ code }) => code === "unreadable")) return [];
    const found = run?.head ? `the head ${run.head}` : "no head that can be read";
    return [
      fail("sealed", "run-rewritten", `the run has ${found}, but batch ${sealed.batch.number} sealed ${sealed.head}`),
    ];
  }
  if (!checked) return [];
  const misdated = checkEnd(sealed, ended);
  if (isProven(name, examined) || [...rows, ...misdated].some(({ result }) => result === "FAIL")) return misdated;
  const detail = "the run is sealed but has no inclusion proof. `stagewire seal --restore-proofs` writes it again";
  return [notRun("inclusion", "inclusion-missing", detail)];
}

/** A period's population goes by the ledger's times, so a run must not be filed under another. */
export function checkEnd({ ended, batch }: Sealed, own: string | undefined): Row[] {
  if (ended === undefined || own === undefined || ended === own) return [];
  return [fail("sealed", "run-misdated", `the run ended at ${own}, but batch ${batch.number} says ${ended}`)];
}

export function deletedRow({ batch }: Sealed, gone: "it" | "its manifest"): Row {
  return fail("sealed", "run-deleted", `batch ${batch.number} seals the run, but ${gone} is gone`);
}
