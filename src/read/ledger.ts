import { isMissing, isUnreadable, mapBounded, ReadError, type Reader } from "../files/index.js";
import {
  BATCH_FILE,
  batchFolder,
  digest,
  digestBytes,
  LEDGER_FOLDER,
  LEDGER_LIMITS,
  LedgerError,
  leavesOf,
  listFile,
  merkleRoot,
  parseList,
  parseStatement,
  type SealedRun,
  type Statement,
  type Tombstone,
} from "../format/index.js";

/** A batch as far as its statement tells. */
export interface BatchHead {
  /** From 1. */
  number: number;
  digest: string;
  /** From the store's root. It holds the statement, the list and any `anchors/`. */
  folder: string;
  /** By the sealer's own clock. */
  time: string;
  statement: Statement;
}

export interface Batch extends BatchHead {
  runs: SealedRun[];
  tombstones: Tombstone[];
}

/** The batches in order; none if the store has no ledger. Throws a `LedgerError` if one is missing or altered. */
export async function readLedger(store: Reader): Promise<Batch[]> {
  const { batches, faults } = await scanLedger(store);
  const [first] = faults;
  if (first === undefined) return batches;
  const message = `The ledger cannot be used: ${first.message}. \`stagewire verify\` on the store lists every fault.`;
  throw new LedgerError(first.code, message);
}

/** The batches that are whole in themselves, and what is wrong with the others or with the links. */
export async function scanLedger(store: Reader): Promise<{ batches: Batch[]; faults: LedgerError[] }> {
  const batches: Batch[] = [];
  const faults: LedgerError[] = [];
  const found = await mapBounded(await batchNumbers(store), async (number) => {
    try {
      return { number, batch: await readBatchAt(store, number) };
    } catch (error) {
      if (error instanceof LedgerError) return { number, fault: error };
      throw error;
    }
  });
  let last: { number: number; digest?: string | null } = { number: 0, digest: null };
  for (const { number, batch, fault } of found) {
    // A sealer that was killed before its statement leaves a folder, but no batch.
    if (!batch && !fault) continue;
    if (fault) faults.push(fault);
    if (number > last.number + 1) {
      const gone =
        number > last.number + 2 ? `batches ${last.number + 1} to ${number - 1} are` : `batch ${number - 1} is`;
      faults.push(new LedgerError("batch-missing", `${gone} missing`));
    } else if (batch && last.digest !== undefined && batch.statement.prev !== last.digest) {
      const problem =
        number === 1
          ? "batch 1 names a batch before it"
          : `batch ${last.number} is not the one that batch ${number} follows`;
      faults.push(new LedgerError("batch-altered", problem));
    }
    if (batch) batches.push(batch);
    last = { number, digest: batch?.digest };
  }
  return { batches, faults };
}

/** The numbers of the ledger's folders, rising. */
export async function batchNumbers(store: Reader): Promise<number[]> {
  const names = ((await store.list(LEDGER_FOLDER)) ?? []).map(({ name }) => name);
  return names
    .filter((name) => /^\d{8}$/.test(name) && Number(name) > 0)
    .sort()
    .map(Number);
}

/** `undefined` if there is no such batch. */
export async function readBatchHead(store: Reader, number: number): Promise<BatchHead | undefined> {
  const folder = batchFolder(number);
  try {
    const bytes = await store.read(`${folder}/${BATCH_FILE}`, LEDGER_LIMITS.smallBytes);
    const statement = parseStatement(bytes);
    if (Number(statement.number) !== number) {
      throw new LedgerError("batch-altered", `it calls itself batch ${statement.number}`);
    }
    return { number, digest: digestBytes(bytes), folder, time: statement.time, statement };
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw about(`the statement of batch ${number}`, error);
  }
}

/** `undefined` if there is no such batch. It is checked in itself, and not against its neighbours. */
export async function readBatchAt(store: Reader, number: number): Promise<Batch | undefined> {
  const head = await readBatchHead(store, number);
  return head && readBatch(store, head);
}

async function readBatch(store: Reader, head: BatchHead): Promise<Batch> {
  const { statement } = head;
  try {
    const bytes = await store.read(listFile(statement), LEDGER_LIMITS.listBytes);
    if (digestBytes(bytes) !== statement.list) {
      throw new LedgerError("batch-altered", "its digest is not the one in the statement");
    }
    const { runs, tombstones } = parseList(bytes);
    const leaves = leavesOf({ runs, tombstones }).map(digest);
    if (String(leaves.length) !== statement.leaves || merkleRoot(leaves) !== statement.root) {
      throw new LedgerError("batch-altered", "it does not give the statement's root and leaf count");
    }
    return { ...head, runs, tombstones };
  } catch (error) {
    throw about(`the list of batch ${head.number}`, error);
  }
}

function about(file: string, error: unknown): unknown {
  if (isMissing(error)) return new LedgerError("batch-missing", `${file} is missing`);
  if (error instanceof ReadError && !isUnreadable(error))
    return new LedgerError("batch-malformed", `${file}: ${error.message}`);
  return error instanceof LedgerError ? new LedgerError(error.code, `${file}: ${error.message}`) : error;
}

/** All that the ledger says of one run. */
export interface LedgerEntry {
  sealed?: { head: string; ended?: string; batch: Batch };
  erased?: { tombstone: Tombstone; batch: Batch };
}

/** By run id. A run is sealed at most once and erased at most once, in that order; the first word stands. */
export function indexLedger(batches: readonly Batch[]): { entries: Map<string, LedgerEntry>; conflicts: string[] } {
  const entries = new Map<string, LedgerEntry>();
  const conflicts: string[] = [];
  for (const batch of batches) {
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
  return { entries, conflicts };
}
