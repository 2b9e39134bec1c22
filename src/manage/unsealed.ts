// Which runs `seal` looks at, and how much of the ledger it reads to know.

import { type Directory, mapBounded, markedRuns } from "../files/index.js";
import {
  type Batch,
  type BatchHead,
  batchNumbers,
  idsIn,
  LedgerSearch,
  lastBookmark,
  readBatchAt,
  readBatchHead,
  readLedger,
  runFolders,
} from "../read/index.js";
import { compareCodePoints } from "../util/index.js";

export interface KnownLedger {
  /** The batches that were read in full: all of them, or those after the bookmark. */
  batches: Batch[];
  /** The highest run id that the ledger holds before `batches`, from the bookmark. */
  highest: string;
  last: BatchHead | undefined;
  /** Whether the ledger seals or erases the run. */
  has(id: string): Promise<boolean>;
  /** Whether every unsealed run has a marker, so that the store need not be listed. */
  isMarking: boolean;
}

/** Reads the ledger. With `onlyNew`, reads only the batches after the last bookmark, if there is a bookmark. */
export async function knownLedger(store: Directory, onlyNew = false): Promise<KnownLedger> {
  const bookmark = onlyNew ? await lastBookmark(store) : undefined;
  const marked = bookmark && (await readBatchHead(store, bookmark.number));
  if (!bookmark || !marked) return wholeLedger(store);
  const numbers = (await batchNumbers(store)).filter((number) => number > marked.number);
  const batches = (await mapBounded(numbers, (number) => readBatchAt(store, number))).flatMap((batch) => batch ?? []);
  // The chain is broken. Reading the whole ledger reports where.
  if (batches.some(({ statement }, at) => statement.prev !== (batches[at - 1] ?? marked).digest))
    return wholeLedger(store);
  const search = new LedgerSearch(store);
  const has = async (id: string): Promise<boolean> => (await search.batchOf(id)) !== undefined;
  return { batches, highest: bookmark.highest, last: batches.at(-1) ?? marked, has, isMarking: true };
}

async function wholeLedger(store: Directory): Promise<KnownLedger> {
  const batches = await readLedger(store);
  const ids = new Set(batches.flatMap(idsIn));
  return { batches, highest: "", last: batches.at(-1), has: async (id) => ids.has(id), isMarking: false };
}

export async function unsealedRuns(store: Directory, ledger: KnownLedger): Promise<string[]> {
  const ids = ledger.isMarking ? (await markedRuns(store)).sort(compareCodePoints) : await runFolders(store);
  return notIn(ledger, ids, (id) => id);
}

export async function notIn<Run>(ledger: KnownLedger, runs: Run[], idOf: (run: Run) => string): Promise<Run[]> {
  const isThere = await mapBounded(runs, (run) => ledger.has(idOf(run)));
  return runs.filter((_, at) => !isThere[at]);
}
