// The files of one batch: reading, checking and writing them.

import { type Directory, isMissing, isUnreadable, ReadError, type Reader } from "../files/index.js";
import {
  BATCH_FILE,
  BATCH_FORMAT,
  type BatchList,
  batchFolder,
  canonicalize,
  digest,
  digestBytes,
  LEDGER_FOLDER,
  LEDGER_LIMITS,
  LedgerError,
  leavesOf,
  listFile,
  listFormatOf,
  merkleRoot,
  parseList,
  parseStatement,
  type SealedRun,
  type Statement,
  type Tombstone,
} from "../format/index.js";

/** What a batch's short statement says, without its long list of runs. */
export interface BatchHead {
  /** The first batch is 1. */
  number: number;
  digest: string;
  /** A path from the store's root. The folder holds the statement, the list and any `anchors/`. */
  folder: string;
  /** By the sealer's own clock. */
  time: string;
  statement: Statement;
}

/** The runs that a batch seals, and those that it erases. */
export interface Leaves {
  runs: SealedRun[];
  tombstones: Tombstone[];
}

export interface Batch extends BatchHead, Leaves {}

/** The numbers of the ledger's folders, in ascending order. */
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
    throw asLedgerError(`the statement of batch ${number}`, error);
  }
}

/** Reads the list, and checks it against the statement. */
export async function readBatch(store: Reader, head: BatchHead): Promise<Batch> {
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
    throw asLedgerError(`the list of batch ${head.number}`, error);
  }
}

function asLedgerError(file: string, error: unknown): unknown {
  if (isMissing(error)) return new LedgerError("batch-missing", `${file} is missing`);
  if (error instanceof ReadError && !isUnreadable(error))
    return new LedgerError("batch-malformed", `${file}: ${error.message}`);
  return error instanceof LedgerError ? new LedgerError(error.code, `${file}: ${error.message}`) : error;
}

/**
 * Adds the batch that follows `last`. Returns `undefined` if another writer got there first. Creating the statement is
 * the commit: until then the list is an unused file, and afterwards every proof can be derived again.
 */
export async function writeBatch(
  store: Directory,
  last: BatchHead | undefined,
  { runs, tombstones }: Leaves,
  mayCommit?: () => Promise<boolean>,
): Promise<Batch | undefined> {
  const number = (last?.number ?? 0) + 1;
  const list = canonicalize({ format: listFormatOf(tombstones), runs, tombstones } satisfies BatchList);
  const leaves = leavesOf({ runs, tombstones }).map(digest);
  const statement: Statement = {
    format: BATCH_FORMAT,
    number: String(number),
    prev: last?.digest ?? null,
    time: new Date().toISOString(),
    root: merkleRoot(leaves),
    leaves: String(leaves.length),
    odd_leaf: "promote",
    list: digestBytes(list),
  };
  const folder = batchFolder(number);
  await store.create(listFile(statement), list);
  // The list stays, since a rival may be committing the very same one.
  if (mayCommit && !(await mayCommit())) return undefined;
  await store.create(`${folder}/${BATCH_FILE}`, canonicalize(statement));
  // Read back: a retried request can be refused because its own first attempt got through.
  const winner = await readBatchHead(store, number);
  if (winner?.digest === digest(statement)) return { ...winner, runs, tombstones };
  // A bucket may deny deletes, and a list that no statement names does no harm.
  if (winner && winner.statement.list !== statement.list) await store.remove(listFile(statement)).catch(() => {});
  return undefined;
}

/** The runs in every list of a batch's folder, whether or not a statement has committed it yet. */
export async function listedRuns(store: Reader, number: number): Promise<string[]> {
  const folder = batchFolder(number);
  const ids: string[][] = [];
  for (const { name } of (await store.list(folder)) ?? []) {
    if (!/^[\da-f]{64}\.json$/.test(name)) continue;
    const bytes = await store.read(`${folder}/${name}`, LEDGER_LIMITS.listBytes).catch((error: unknown) => {
      if (!isMissing(error)) throw error;
    });
    if (bytes) ids.push(parseList(bytes).runs.map(({ id }) => id));
  }
  return ids.flat();
}
