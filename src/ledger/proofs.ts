// Inclusion proofs: the Merkle path from a run, or from its tombstone, to the root of its batch.

import { numberedFiles, type Reader } from "../files/index.js";
import {
  ANCHOR_FORMAT,
  ANCHORS_FOLDER,
  BATCH_METHOD,
  canonicalize,
  digest,
  INCLUSION_FORMAT,
  type Inclusion,
  LEDGER_LIMITS,
  leavesOf,
  merkleTree,
} from "../format/index.js";
import { fromBase64, fromUtf8 } from "../util/index.js";
import type { Batch } from "./batch.js";

/** Makes a function that proves a leaf by its index. The runs come first, and then the tombstones. */
export function prover(batch: Batch): (index: number) => Uint8Array {
  const leaves = leavesOf(batch);
  let tree: ReturnType<typeof merkleTree> | undefined;
  return (index) => {
    tree ??= merkleTree(leaves.map(digest));
    return canonicalize({
      format: INCLUSION_FORMAT,
      batch: batch.statement,
      leaf: leaves[index],
      index: String(index),
      path: tree.prove(index).path,
    } satisfies Inclusion<unknown>);
  };
}

/** Makes a function that gives a run's proof as a file for `anchors/`, or `undefined` if the batch does not seal it. */
export function proofFiles(batch: Batch): (id: string) => Uint8Array | undefined {
  const prove = prover(batch);
  const indexes = new Map(batch.runs.map(({ id }, index) => [id, index]));
  return (id) => {
    const index = indexes.get(id);
    if (index === undefined) return undefined;
    return canonicalize({
      format: ANCHOR_FORMAT,
      chain_head: batch.runs[index]?.head,
      method: BATCH_METHOD,
      proof: btoa(String.fromCharCode(...prove(index))),
      source: { batch: batch.digest },
      asserted_time: null,
    });
  };
}

/** Makes a function that gives the proof of a run's tombstone, which an erased run keeps as its only file. */
export function erasureProofs(batch: Batch): (id: string) => Uint8Array {
  const prove = prover(batch);
  const indexes = new Map(batch.tombstones.map(({ erased }, at) => [erased, batch.runs.length + at]));
  return (id) => prove(indexes.get(id) as number);
}

/** The size limit of an anchor file: twice that of a proof, to allow for base64 and the other members. */
export const NUMBERED_FILE_BYTES = 2 * LEDGER_LIMITS.smallBytes;

/** The inclusion proof in an anchor file, if it holds one. */
export function proofIn(anchorFile: Uint8Array): Uint8Array | undefined {
  try {
    const { method, proof } = JSON.parse(fromUtf8(anchorFile));
    return method === BATCH_METHOD ? fromBase64(proof) : undefined;
  } catch {
    // The check of anchors reports a malformed file.
    return undefined;
  }
}

/** The proofs that are stored in a run's `anchors/`. */
export async function inclusionProofs(run: Reader): Promise<Uint8Array[]> {
  const proofs: Uint8Array[] = [];
  for (const { path } of await numberedFiles(run, ANCHORS_FOLDER)) {
    const proof = proofIn(await run.read(path, NUMBERED_FILE_BYTES));
    if (proof) proofs.push(proof);
  }
  return proofs;
}
