// The one way in which the ledger grows.

import type { Directory } from "../files/index.js";
import {
  BATCH_FILE,
  BATCH_FORMAT,
  type BatchList,
  batchFolder,
  canonicalize,
  digest,
  digestBytes,
  LIST_FORMAT,
  leavesOf,
  listFile,
  merkleRoot,
  type Statement,
} from "../format/index.js";
import { type Batch, type BatchHead, readBatchHead } from "../read/index.js";

/**
 * Adds the batch that follows `last`. Returns `undefined` if another writer got there first. Creating the statement is
 * the commit: until then the list is an unused file, and afterwards every proof can be derived again.
 */
export async function appendBatch(
  store: Directory,
  last: BatchHead | undefined,
  { runs, tombstones }: Pick<Batch, "runs" | "tombstones">,
): Promise<Batch | undefined> {
  const number = (last?.number ?? 0) + 1;
  const list = canonicalize({ format: LIST_FORMAT, runs, tombstones } satisfies BatchList);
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
  await store.create(`${folder}/${BATCH_FILE}`, canonicalize(statement));
  // Read back: a retried request can be refused because its own first attempt got through.
  const winner = await readBatchHead(store, number);
  if (winner?.digest === digest(statement)) return { ...winner, runs, tombstones };
  // A bucket may deny deletes, and a list that no statement names does no harm.
  if (winner && winner.statement.list !== statement.list) await store.remove(listFile(statement)).catch(() => {});
  return undefined;
}
