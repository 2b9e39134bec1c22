import { digest, parseRunProof } from "../../format/index.js";
import type { CoveringBatch } from "../../ledger/index.js";
import type { Store } from "../../read/index.js";
import { fail, ledgerRow, notRun, pass, type Row } from "../report.js";

export interface Membership {
  rows: Row[];
  /** The run's batch, then the later linked batches that have anchors. Empty without the ledger, or on a FAIL. */
  coveredBy: CoveringBatch[];
}

/** Checks that `proof` puts this run in a batch and, where `store` has a ledger, that the batch is in it. */
export async function checkMembership(run: {
  proof: Uint8Array;
  id?: string;
  head: string;
  store?: Store;
}): Promise<Membership> {
  const rows: Row[] = [];
  try {
    const { batch, leaf, index } = parseRunProof(run.proof);
    if (leaf.head !== run.head || leaf.id !== (run.id ?? leaf.id)) {
      const detail = `the proof is of another run: ${leaf.id}, with the head ${leaf.head}`;
      return { rows: [fail("inclusion", "inclusion-invalid", detail)], coveredBy: [] };
    }
    const place = `leaf ${Number(index) + 1} of ${batch.leaves} in batch ${batch.number}`;
    rows.push(pass("inclusion", `the run is ${place}, whose digest is ${digest(batch)}`));
    const ledger = run.store?.ledger;
    if (!ledger || !(await ledger.exists())) {
      rows.push(
        notRun("ledger", "ledger-absent", `no ledger lies beside the run to compare batch ${batch.number} with`),
      );
      return { rows, coveredBy: [] };
    }
    await ledger.confirm(batch);
    rows.push(pass("ledger", `batch ${batch.number} is in the store's ledger`));
    return { rows, coveredBy: await ledger.coveredBy(Number(batch.number)) };
  } catch (error) {
    return { rows: [...rows, ledgerRow(rows.length === 0 ? "inclusion" : "ledger", error)], coveredBy: [] };
  }
}
