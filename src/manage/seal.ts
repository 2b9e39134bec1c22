import { cachingReader, NewRows, updateCatalog } from "../catalog/index.js";
import {
  addNumbered,
  askForMarkers,
  type Directory,
  isBucket,
  isDenied,
  isOnDisk,
  mapBounded,
  markedRuns,
  markNew,
  type OnProgress,
  ReadError,
  subdirectory,
  unmark,
  within,
} from "../files/index.js";
import { ANCHORS_FOLDER, LEDGER_LIMITS, type SealedRun } from "../format/index.js";
import { type Batch, inclusionProofs, type Ledger, proofFiles } from "../ledger/index.js";
import { kindOf, openStore, runIn, Store } from "../read/index.js";
import { codeOf, compareCodePoints, messageOf } from "../util/index.js";
import { checkMembership, verifyBeforeUse } from "../verify/index.js";
import { leavingRuns } from "./leaving.js";

/** Which runs `seal` looks at, and what it rebuilds. */
export interface SealOptions {
  /** Looks only at the runs that release 0.2.0 or later has recorded or pushed since the last `seal`, and lists no store. */
  new?: boolean;
  /** Looks for missing proofs in every batch. By default only the last is checked, as a crash can affect no other. */
  restoreProofs?: boolean;
  /** Builds the catalog again from the runs' own files. */
  reindex?: boolean;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** The batches that `seal` added, the ledger's head, and the runs that it left out. */
export interface SealResult {
  /** The batches that this call added. */
  batches: { number: number; digest: string; runs: number }[];
  /** The digest of the ledger's last batch. */
  head: string | null;
  /** Proofs written for runs that were sealed before. */
  restored: number;
  unclosed: string[];
  /** Runs that were left out, or whose proof could not be written. */
  broken: { id: string; reason: string }[];
  /** With `new`: why the markers of the sealed runs could not be deleted, if so. */
  markersKept?: string;
  /** Why the catalog could not be brought up to date, if so. The runs are sealed all the same. */
  uncatalogued?: string;
}

/** Adds the closed runs that verify and are not yet in the ledger. Safe to kill, to repeat and to run twice at once. */
export async function seal(location: string, options: SealOptions = {}): Promise<SealResult> {
  const store = await openStore(location, { writable: true });
  const { ledger, files } = store;
  ledger.assumeExists();
  const result: SealResult = { batches: [], head: null, restored: 0, unclosed: [], broken: [] };
  // Once the whole ledger has been read, its tail is all of it.
  if (!options.new || options.restoreProofs) await ledger.batches();
  const ids = await unsealedRuns(store);
  const rows = new NewRows(store);
  let waiting = await gather(store, ids, result, rows, options);
  if ((waiting.length > 0 || (await ledger.head())) && (await askForMarkers(files))) {
    // Markers were only just turned on, so list again: a run that arrived since the first listing has no marker.
    const seen = new Set(ids);
    const late = (await unsealedRuns(store)).filter((id) => !seen.has(id));
    waiting = waiting.concat(await gather(store, late, result, rows, options));
  }
  const leftOut = [...result.unclosed, ...result.broken.map(({ id }) => id)];

  // No batch follows one whose proofs are unfinished, so only the last can lack any.
  const finishLast = async (all?: boolean): Promise<void> => {
    const sealing = (await ledger.tail()).batches.filter(({ runs }) => runs.length > 0);
    for (const batch of all ? sealing : sealing.slice(-1)) {
      result.restored += await writeProofs(files, batch, result, options);
    }
  };
  await finishLast(options.restoreProofs);
  while (waiting.length > 0) {
    const runs = waiting.slice(0, LEDGER_LIMITS.leavesInBatch);
    let going = new Set<string>();
    const batch = await ledger.append({ runs, tombstones: [] }, async () => {
      going = goingAmong(files, runs);
      return going.size === 0;
    });
    if (batch) {
      result.batches.push({ number: batch.number, digest: batch.digest, runs: runs.length });
      await writeProofs(files, batch, result, options);
      waiting = waiting.slice(runs.length);
    } else {
      const staying = waiting.filter(({ id }) => !going.has(id));
      waiting = await notIn(ledger, staying, ({ id }) => id);
      await finishLast();
    }
  }
  const gone = goingAmong(files, result.broken);
  result.broken = await withoutErased(
    files,
    result.broken.filter(({ id }) => !gone.has(id)),
  );
  const head = await ledger.head();
  if (head) {
    const markersKept = await updateMarkers(store, leftOut);
    if (markersKept && options.new) result.markersKept = markersKept;
    await ledger.bookmark();
    const { reindex, onProgress } = options;
    await updateCatalog(store, { reindex, rows: rows.byId, onProgress }).catch((error: unknown) => {
      if (reindex || codeOf(error) === "store-unavailable") throw error;
      result.uncatalogued = messageOf(error);
    });
  }
  return { ...result, head: head?.digest ?? null };
}

/** After a bookmark, the markers name every run that is new, so the store need not be listed. */
async function unsealedRuns(store: Store): Promise<string[]> {
  const { bookmark } = await store.ledger.tail();
  const ids = bookmark ? (await markedRuns(store.files)).sort(compareCodePoints) : await store.ids();
  return notIn(store.ledger, ids, (id) => id);
}

async function notIn<Run>(ledger: Ledger, runs: Run[], idOf: (run: Run) => string): Promise<Run[]> {
  const isThere = await mapBounded(runs, (run) => ledger.has(idOf(run)));
  return runs.filter((_, at) => !isThere[at]);
}

/** The runs that `push --remove` is taking away, or has taken. It removes nothing from a bucket. */
function goingAmong(store: Directory, runs: { id: string }[]): Set<string> {
  // In this order, since a remover withdraws its intent only once the run is gone.
  const isLeaving = leavingRuns(store);
  return new Set(runs.map(({ id }) => id).filter((id) => isLeaving(id) || isGone(store, id)));
}

function isGone(store: Directory, id: string): boolean {
  return !isBucket(store) && !isOnDisk(`${store.location}/${id}`);
}

/** Drops the runs that only look broken because they are being erased at this moment. */
async function withoutErased(store: Directory, broken: SealResult["broken"]): Promise<SealResult["broken"]> {
  // Opened again, to see the tombstones that were added since the seal began.
  const { ledger } = new Store(store);
  const isErased = await mapBounded(
    broken,
    async ({ id }) => (await kindOf(within(store, id))) === "erased" && ledger.has(id),
  );
  return broken.filter((_, at) => !isErased[at]);
}

/** Leaves markers for just the store's runs that the ledger lacks. Returns the reason if the store denies deletes. */
async function updateMarkers({ files: store, ledger }: Store, leftOut: string[]): Promise<string | undefined> {
  const marked = new Set(await markedRuns(store));
  await mapBounded(
    leftOut.filter((id) => !marked.has(id)),
    (id) => markNew(store, id),
  );
  async function clear(id: string): Promise<void> {
    if (await ledger.has(id)) return unmark(store, id);
    if (!isGone(store, id)) return;
    await unmark(store, id);
    // A push may have brought it just now.
    if (!isGone(store, id)) await markNew(store, id);
  }
  try {
    await mapBounded([...marked], clear);
    return undefined;
  } catch (error) {
    if (!isDenied(error)) throw error;
    return messageOf(error);
  }
}

async function gather(
  store: Store,
  ids: string[],
  result: SealResult,
  rows: NewRows,
  { onProgress }: SealOptions,
): Promise<SealedRun[]> {
  const found = await mapBounded(ids, (id) => examine(store, id, rows), onProgress);
  const runs: SealedRun[] = [];
  for (const run of found) {
    if (run === undefined) continue;
    if ("head" in run) runs.push(run);
    else if ("reason" in run) result.broken.push(run);
    else result.unclosed.push(run.id);
  }
  return runs;
}

type Examined = SealedRun | { id: string; reason: string } | { id: string } | undefined;

async function examine(store: Store, id: string, rows: NewRows): Promise<Examined> {
  const reader = cachingReader(store.run(id).files);
  const kind = await kindOf(reader);
  if (kind === undefined) return undefined;
  if (kind === "unclosed") return { id };
  if (kind === "erased") return { id, reason: "it is marked as erased, but the ledger has no tombstone for it" };
  // Verified without the store, so that a damaged or missing run that this one cites cannot keep it out of the ledger.
  const run = await verifyBeforeUse(runIn(reader));
  if ("row" in run) return { id, reason: run.reason };
  if (run.id !== id) return { id, reason: `the folder holds run ${run.id}, and must be named after it` };
  for (const proof of await inclusionProofs(reader)) {
    const membership = await checkMembership({ proof, id, head: run.head, store });
    const failed = membership.rows.find((row) => row.result === "FAIL");
    if (failed) return { id, reason: `it was sealed before: ${failed.detail}` };
  }
  await rows.add(id, reader);
  return run;
}

/** Returns how many proofs were new. `store` is the raw files, so packed runs, which hold no proof, are skipped. */
async function writeProofs(store: Directory, batch: Batch, result: SealResult, options: SealOptions): Promise<number> {
  const proofOf = proofFiles(batch);
  async function write({ id }: SealedRun): Promise<boolean> {
    try {
      // A proof must not bring back the folder of a run that was deleted or erased since.
      if ((await kindOf(within(store, id))) !== "closed") return false;
      return (await addNumbered(subdirectory(store, id), ANCHORS_FOLDER, proofOf(id) as Uint8Array)).added;
    } catch (error) {
      if (!(error instanceof ReadError) && codeOf(error) !== "EACCES" && codeOf(error) !== "EPERM") throw error;
      result.broken.push({ id, reason: `it is sealed, but its proof cannot be written: ${messageOf(error)}` });
      return false;
    }
  }
  return (await mapBounded(batch.runs, write, options.onProgress)).filter(Boolean).length;
}
