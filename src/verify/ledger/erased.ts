import { isMissing, isUnreadable, ReadError, type Reader, unlessOutage } from "../../files/index.js";
import {
  ERASED_FILE,
  type Inclusion,
  LEDGER_LIMITS,
  LedgerError,
  parseTombstoneProof,
  type Tombstone,
} from "../../format/index.js";
import { isErasing } from "../../ledger/index.js";
import type { AnyRun, Store } from "../../read/index.js";
import { messageOf } from "../../util/index.js";
import { fail, ledgerRow, notRun, type Row } from "../report.js";

/** The proof of its tombstone that an erased run's folder holds. Not yet compared with the ledger. */
async function readErasure(run: Reader): Promise<Inclusion<Tombstone> | undefined> {
  try {
    return parseTombstoneProof(await run.read(ERASED_FILE, LEDGER_LIMITS.smallBytes));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error instanceof ReadError && !isUnreadable(error)
      ? new LedgerError("inclusion-invalid", error.message)
      : error;
  }
}

/** The id that an erased run's marker gives, unconfirmed. */
export async function erasedId(run: Reader): Promise<string | undefined> {
  return (await readErasure(run).catch(unlessOutage(undefined)))?.leaf.erased;
}

/** Rows if the run was erased, else `undefined`. `id` is the run that its folder is meant to hold. */
export async function checkErased({ files: run, store }: AnyRun, id?: string): Promise<Row[] | undefined> {
  try {
    const erasure = await readErasure(run);
    if (erasure === undefined) return undefined;
    const { batch, leaf } = erasure;
    if (leaf.erased !== (id ?? leaf.erased)) return [forged(`it is the tombstone of another run, ${leaf.erased}`)];
    const ledger = (await store?.ledger.exists()) ? store?.ledger : undefined;
    await ledger?.confirm(batch);
    const rows = [erasedRow(leaf, batch.time, Number(batch.number))];
    if (!ledger) rows.push(notRun("ledger", "ledger-absent", "no ledger lies beside the run to confirm its tombstone"));
    if ((await run.list(""))?.some(({ name }) => name !== ERASED_FILE)) rows.push(await unfinishedRow(store));
    return rows;
  } catch (error) {
    if (isUnreadable(error)) return [notRun("erased", "unreadable", messageOf(error), ERASED_FILE)];
    const row = ledgerRow("erased", error, ERASED_FILE);
    return [row.result === "FAIL" ? forged(row.detail) : row];
  }
}

export function erasedRow({ erased, reason }: Tombstone, time: string, batch: number): Row {
  return notRun("erased", "run-erased", `run ${erased} was erased at ${time}, in batch ${batch}: ${reason}`);
}

export async function unfinishedRow(store: Store | undefined): Promise<Row> {
  if (store && (await isErasing(store.files))) {
    const detail = "the run is being erased. If `stagewire erase` was interrupted, run it again";
    return notRun("erased", "erasure-unfinished", detail);
  }
  return fail(
    "erased",
    "erasure-unfinished",
    "content of the erased run is still stored. Run `stagewire erase` on it again",
  );
}

function forged(problem: string): Row {
  return fail(
    "erased",
    "erasure-forged",
    `the run is marked as erased, but the mark does not hold: ${problem}`,
    ERASED_FILE,
  );
}
