import { cachingReader, NewRows, updateCatalog } from "../catalog/index.js";
import {
  addNumbered,
  askForMarkers,
  type Directory,
  isDenied,
  mapBounded,
  markedRuns,
  markNew,
  type OnProgress,
  openFiles,
  ReadError,
  type Reader,
  unmark,
  within,
} from "../files/index.js";
import { ANCHORS_FOLDER, LEDGER_LIMITS, type SealedRun } from "../format/index.js";
import {
  type Batch,
  inclusionProofs,
  kindOf,
  LedgerSearch,
  leaveBookmark,
  openWholeStore,
  proofFiles,
  withLedger,
} from "../read/index.js";
import { codeOf, messageOf } from "../util/index.js";
import { checkMembership, verifyBeforeUse } from "../verify/index.js";
import { appendBatch } from "./append.js";
import { knownLedger, notIn, unsealedRuns } from "./unsealed.js";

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
  const store = await openWholeStore(location);
  const result: SealResult = { batches: [], head: null, restored: 0, unclosed: [], broken: [] };
  const onlyNew = options.new && !options.restoreProofs;
  let ledger = await knownLedger(store, onlyNew);
  const ids = await unsealedRuns(store, ledger);
  const rows = new NewRows();
  let waiting = await gather(store, ids, result, rows, options);
  if ((waiting.length > 0 || ledger.last) && (await askForMarkers(store))) {
    // Markers were only just turned on, so list again: a run that arrived since the first listing has no marker.
    const seen = new Set(ids);
    const late = (await unsealedRuns(store, ledger)).filter((id) => !seen.has(id));
    waiting = waiting.concat(await gather(store, late, result, rows, options));
  }
  const leftOut = [...result.unclosed, ...result.broken.map(({ id }) => id)];

  // No batch follows one whose proofs are unfinished, so only the last can lack any.
  const files = await openFiles(location);
  const finishLast = async (all?: boolean): Promise<void> => {
    const sealing = ledger.batches.filter(({ runs }) => runs.length > 0);
    for (const batch of all ? sealing : sealing.slice(-1)) {
      result.restored += await writeProofs(files, batch, result, options);
    }
  };
  await finishLast(options.restoreProofs);
  const sealed = new Set<string>();
  while (waiting.length > 0) {
    const runs = waiting.slice(0, LEDGER_LIMITS.leavesInBatch);
    const batch = await appendBatch(store, ledger.last, { runs, tombstones: [] });
    if (batch) {
      ledger = { ...ledger, batches: [...ledger.batches, batch], last: batch };
      for (const { id } of runs) sealed.add(id);
      result.batches.push({ number: batch.number, digest: batch.digest, runs: runs.length });
      await writeProofs(files, batch, result, options);
      waiting = waiting.slice(runs.length);
    } else {
      ledger = await knownLedger(store, onlyNew);
      waiting = await notIn(ledger, waiting, ({ id }) => id);
      await finishLast();
    }
  }
  result.broken = await withoutErased(files, result.broken);
  if (ledger.last) {
    const markersKept = await updateMarkers(files, leftOut, async (id) => sealed.has(id) || ledger.has(id));
    if (markersKept && options.new) result.markersKept = markersKept;
    await leaveBookmark(store, ledger.highest, ledger.batches);
    const { reindex, onProgress } = options;
    await updateCatalog(store, { reindex, batches: ledger.batches, rows: rows.byId, onProgress }).catch(
      (error: unknown) => {
        if (reindex || codeOf(error) === "store-unavailable") throw error;
        result.uncatalogued = messageOf(error);
      },
    );
  }
  return { ...result, head: ledger.last?.digest ?? null };
}

/** Drops the runs that only look broken because they are being erased at this moment. */
async function withoutErased(store: Directory, broken: SealResult["broken"]): Promise<SealResult["broken"]> {
  const search = new LedgerSearch(store);
  const isErased = await mapBounded(
    broken,
    async ({ id }) => (await kindOf(within(store, id))) === "erased" && (await search.batchOf(id)) !== undefined,
  );
  return broken.filter((_, at) => !isErased[at]);
}

/** Marks the runs that the ledger lacks, and unmarks the rest. Returns the reason if the store denies deletes. */
async function updateMarkers(
  store: Directory,
  leftOut: string[],
  isInLedger: (id: string) => Promise<boolean>,
): Promise<string | undefined> {
  const marked = new Set(await markedRuns(store));
  await mapBounded(
    leftOut.filter((id) => !marked.has(id)),
    (id) => markNew(store, id),
  );
  try {
    await mapBounded([...marked], async (id) => (await isInLedger(id)) && unmark(store, id));
    return undefined;
  } catch (error) {
    if (!isDenied(error)) throw error;
    return messageOf(error);
  }
}

async function gather(
  store: Directory,
  ids: string[],
  result: SealResult,
  rows: NewRows,
  { onProgress }: SealOptions,
): Promise<SealedRun[]> {
  const reader = withLedger(store);
  const found = await mapBounded(ids, (id) => examine(reader, id, rows), onProgress);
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

async function examine(store: Reader, id: string, rows: NewRows): Promise<Examined> {
  const reader = cachingReader(within(store, id));
  const kind = await kindOf(reader);
  if (kind === undefined) return undefined;
  if (kind === "unclosed") return { id };
  if (kind === "erased") return { id, reason: "it is marked as erased, but the ledger has no tombstone for it" };
  // Verified without the store, so that a damaged or missing run that this one cites cannot keep it out of the ledger.
  const run = await verifyBeforeUse(reader);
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
      return (await addNumbered(store, `${id}/${ANCHORS_FOLDER}`, proofOf(id) as Uint8Array)).added;
    } catch (error) {
      if (!(error instanceof ReadError) && codeOf(error) !== "EACCES" && codeOf(error) !== "EPERM") throw error;
      result.broken.push({ id, reason: `it is sealed, but its proof cannot be written: ${messageOf(error)}` });
      return false;
    }
  }
  return (await mapBounded(batch.runs, write, options.onProgress)).filter(Boolean).length;
}
