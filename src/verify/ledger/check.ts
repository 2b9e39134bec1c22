import type { VerifyOptions } from "../options.js";
import type { Reader } from "../reader.js";
import { fail, pass, type Row } from "../report.js";
import { LEDGER_FOLDER, rowOf, type Tombstone } from "./format.js";
import { type Batch, scanLedger } from "./read.js";

/** All that the ledger says of one run. */
export interface LedgerEntry {
  sealed?: { head: string; batch: Batch };
  erased?: { tombstone: Tombstone; batch: Batch };
}

/** Checks the batches alone: their links, lists, roots and anchors. */
export async function checkLedger(store: Reader, options: VerifyOptions = {}): Promise<Row[]> {
  return (await examineLedger(store, options)).rows;
}

export async function examineLedger(
  store: Reader,
  _options: VerifyOptions,
): Promise<{ rows: Row[]; entries: Map<string, LedgerEntry> }> {
  const { batches, faults } = await scanLedger(store);
  const { entries, conflicts } = indexLedger(batches);
  const rows = [
    ...faults.map((fault) => rowOf("batches", fault, LEDGER_FOLDER)),
    ...conflicts.map((conflict) => fail("batches", "ledger-conflict", conflict, LEDGER_FOLDER)),
  ];
  const last = batches.at(-1);
  if (last && rows.length === 0) {
    rows.push(pass("batches", `every batch is whole and linked, up to batch ${last.number}, ${last.digest}`));
  }
  return { rows, entries };
}

/** By run id. A run is sealed at most once and erased at most once, in that order; the first word stands. */
export function indexLedger(batches: readonly Batch[]): { entries: Map<string, LedgerEntry>; conflicts: string[] } {
  const entries = new Map<string, LedgerEntry>();
  const conflicts: string[] = [];
  for (const batch of batches) {
    for (const { id, head } of batch.runs) {
      if (entries.has(id)) conflicts.push(`batch ${batch.number} seals run ${id}, which the ledger already has`);
      else entries.set(id, { sealed: { head, batch } });
    }
    for (const tombstone of batch.tombstones) {
      const { sealed, erased } = entries.get(tombstone.erased) ?? {};
      if (erased || (sealed && sealed.head !== tombstone.head)) {
        const how = erased ? "a second time" : "with another head than the sealed one";
        conflicts.push(`batch ${batch.number} erases run ${tombstone.erased} ${how}`);
      } else entries.set(tombstone.erased, { sealed, erased: { tombstone, batch } });
    }
  }
  return { entries, conflicts };
}
