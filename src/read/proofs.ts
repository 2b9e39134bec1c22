// Inclusion proofs. A sealed folder holds its own; a packed run's is derived from the ledger whenever it is read.

import {
  type Directory,
  type Located,
  type LocatedFolder,
  memoryReader,
  numberedFiles,
  partOf,
  piecesOf,
  type Reader,
} from "../files/index.js";
import {
  ANCHOR_FORMAT,
  ANCHORS_FOLDER,
  BATCH_METHOD,
  canonicalize,
  digest,
  INCLUSION_FORMAT,
  type Inclusion,
  LEDGER_LIMITS,
  LedgerError,
  leavesOf,
  merkleTree,
} from "../format/index.js";
import { fromBase64, fromUtf8, memoized } from "../util/index.js";
import { type Batch, readBatchAt } from "./ledger.js";
import { LedgerSearch } from "./ledger-search.js";

/** Gives the bytes of the proof of a leaf, by its index among the batch's runs and then its tombstones. */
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

/** Gives the file in `anchors/` that holds the proof of a run, if the batch seals it. */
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

/** The same place, where each sealed packed run has its proof in `anchors/`, as a sealed folder does. */
export async function withProofs<Place extends Located>(place: Place): Promise<Place> {
  if (!("files" in place)) return place;
  const above = async (): Promise<LocatedFolder | undefined> => {
    const parent = await place.parent();
    return parent && withProofs(parent);
  };
  const store = place.isPacked && (await above());
  if (!store) return { ...place, files: storeWithProofs(place.files), parent: above };
  return { ...place, files: partOf(store.files, place.name), parent: async () => store };
}

const IN_ANCHORS = new RegExp(`^([^/]+)/${ANCHORS_FOLDER}(/|$)`);

function storeWithProofs(store: Directory): Directory {
  const search = new LedgerSearch(store);
  const proofsOf = memoized(async (number: number) => {
    const batch = await readBatchAt(store, number);
    return batch && proofFiles(batch);
  });

  /** It takes the first free number, so that the files which are added later leave no hole. */
  async function derived(id: string | undefined): Promise<{ name: string; bytes: Uint8Array } | undefined> {
    if (id === undefined || !(await store.archiveOf?.(id))) return undefined;
    try {
      const number = await search.batchOf(id);
      const bytes = number && (await proofsOf(number))?.(id);
      if (!bytes) return undefined;
      const taken = new Set((await store.list(`${id}/${ANCHORS_FOLDER}`))?.map(({ name }) => name));
      let free = 1;
      while (taken.has(`${free}.json`)) free++;
      return { name: `${free}.json`, bytes };
    } catch (error) {
      // The run then has no proof, and the check of the ledger says what is wrong with it.
      if (error instanceof LedgerError) return undefined;
      throw error;
    }
  }

  async function readerOf(path: string): Promise<Reader> {
    const id = IN_ANCHORS.exec(path)?.[1];
    const proof = await derived(id);
    return proof && path === `${id}/${ANCHORS_FOLDER}/${proof.name}`
      ? memoryReader(new Map([[path, proof.bytes]]))
      : store;
  }

  return {
    ...store,
    read: async (path, maxBytes) => (await readerOf(path)).read(path, maxBytes),
    digest: async (path) => (await readerOf(path)).digest(path),
    async *stream(path) {
      yield* piecesOf(await readerOf(path), path);
    },
    async list(path) {
      const entries = await store.list(path);
      if (entries && path !== "" && !path.includes("/") && (await store.archiveOf?.(path))) {
        // Listed whether or not it holds anything, so that a look at a run does not search the ledger.
        return [...entries.filter(({ name }) => name !== ANCHORS_FOLDER), { name: ANCHORS_FOLDER, folder: true }];
      }
      const proof = path.endsWith(`/${ANCHORS_FOLDER}`) && (await derived(IN_ANCHORS.exec(path)?.[1]));
      return proof ? [...(entries ?? []), { name: proof.name, folder: false }] : entries;
    },
    async walk(folder) {
      const proof = await derived(folder);
      const files = await store.walk(folder);
      return proof ? [...files, { path: `${ANCHORS_FOLDER}/${proof.name}`, bytes: proof.bytes.length }] : files;
    },
  };
}

/** Twice the limit of a proof, for its base64 and the members around it. */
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

export async function inclusionProofs(run: Reader): Promise<Uint8Array[]> {
  const proofs: Uint8Array[] = [];
  for (const { path } of await numberedFiles(run, ANCHORS_FOLDER)) {
    const proof = proofIn(await run.read(path, NUMBERED_FILE_BYTES));
    if (proof) proofs.push(proof);
  }
  return proofs;
}
