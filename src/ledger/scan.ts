// Checks the links between batches, and indexes them by run.

import { LedgerError, type Tombstone } from "../format/index.js";
import type { Batch } from "./batch.js";

/** All that the ledger says of one run. */
export interface LedgerEntry {
  sealed?: { head: string; ended?: string; batch: Batch };
  erased?: { tombstone: Tombstone; batch: Batch };
}

/** What was found by reading a sequence of batches. */
export class LedgerScan {
  /** The batches that are sound in themselves, in order. */
  readonly batches: Batch[] = [];
  readonly entries = new Map<string, LedgerEntry>();
  /** Batches that are missing, damaged or not linked to the one before. */
  readonly faults: LedgerError[] = [];
  /** Leaves that contradict an earlier one. The earlier one stands. */
  readonly conflicts: string[] = [];
  /** `digest` is `null` before the first batch, and absent after a damaged one. */
  #last: { number: number; digest?: string | null } = { number: 0, digest: null };

  /** Takes the next batch of the whole ledger, or the reason why it cannot be read. */
  follow(number: number, batch: Batch | LedgerError): void {
    const last = this.#last;
    const isDamaged = batch instanceof LedgerError;
    if (isDamaged) this.faults.push(batch);
    if (number > last.number + 1) {
      const gone =
        number > last.number + 2 ? `batches ${last.number + 1} to ${number - 1} are` : `batch ${number - 1} is`;
      this.faults.push(new LedgerError("batch-missing", `${gone} missing`));
    } else if (!isDamaged && last.digest !== undefined && batch.statement.prev !== last.digest) {
      const problem =
        number === 1
          ? "batch 1 names a batch before it"
          : `batch ${last.number} is not the one that batch ${number} follows`;
      this.faults.push(new LedgerError("batch-altered", problem));
    }
    this.#last = { number, digest: isDamaged ? undefined : batch.digest };
    if (!isDamaged) this.index(batch);
  }

  /** Takes a batch without checking its link. A run is sealed at most once, and then erased at most once. */
  index(batch: Batch): void {
    const { entries, conflicts } = this;
    this.batches.push(batch);
    for (const { id, head, ended } of batch.runs) {
      if (entries.has(id)) conflicts.push(`batch ${batch.number} seals run ${id}, which the ledger already has`);
      else entries.set(id, { sealed: { head, ended, batch } });
    }
    for (const tombstone of batch.tombstones) {
      const { sealed, erased } = entries.get(tombstone.erased) ?? {};
      if (erased || (sealed && sealed.head !== tombstone.head)) {
        const how = erased ? "a second time" : "with another head than the sealed one";
        conflicts.push(`batch ${batch.number} erases run ${tombstone.erased} ${how}`);
      } else entries.set(tombstone.erased, { sealed, erased: { tombstone, batch } });
    }
  }
}
