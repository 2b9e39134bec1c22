import { type Citing, dropCatalog, removeErasedRows, runsCiting } from "../../catalog/index.js";
import {
  type Directory,
  mapBounded,
  type OnProgress,
  removeDrafts,
  StoreError,
  sweepErased,
  unlessOutage,
} from "../../files/index.js";
import { digestBytes, ERASED_FILE, LEDGER_LIMITS, type Tombstone } from "../../format/index.js";
import { whileErasing } from "../../ledger/index.js";
import { mayBeIngest } from "../../lineage/index.js";
import {
  type Filters,
  looksInside,
  openStore,
  type RunHandle,
  type Store,
  statedHead,
  type Unsearched,
} from "../../read/index.js";
import { compareCodePoints, isPlainObject } from "../../util/index.js";
import { type AuditPolicy, type RootFile, readPolicy } from "../../verify/index.js";
import { encryptedAmong } from "./encrypted.js";
import { assertHoldsAreKnown, type KeptRun, whyKept } from "./keep.js";
import { continuationsOf, relatedRuns } from "./related.js";
import { isFull, Room } from "./room.js";
import { chosenRuns, endOf } from "./select.js";
import { abortErasedUploads } from "./uploads.js";

/** Which runs `erase` removes, and why. Choose them by `ids`, or by `before`, `filters` or both. */
export type EraseOptions = {
  /** Stays in the ledger for good. */
  reason: string;
  /** Says what would be erased, and changes nothing. */
  dryRun?: boolean;
  /** A policy, or the content of a policy file. Runs under its `hold` or `minRetention` are kept. */
  policy?: AuditPolicy | RootFile;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
} & (
  | {
      /** Erases these runs, with their continuations and any renamed copies of them in the store. */
      ids: readonly string[];
      before?: never;
      filters?: never;
    }
  | {
      /** Erases the runs that ended before this. */
      before: Date;
      ids?: never;
      /** Narrows `before` to the runs that also pass these filters. */
      filters?: Filters;
    }
  | {
      /** Erases the runs that pass these filters. */
      filters: Filters;
      ids?: never;
      before?: never;
    }
);

/** The runs that were erased, and those that were left, by cause. */
export interface EraseResult {
  /** The erased runs, including any whose erasure an earlier call left unfinished. */
  erased: string[];
  /** Those of them that were encrypted. A copy of their keys, as in a backup, would still open a copy of them. */
  encrypted?: string[];
  /** Runs that `before` could not judge, since they have no record whose time can be read. They are kept. */
  undated: string[];
  /** Runs that were asked for, but may not or cannot be erased. They get no tombstone. */
  kept: KeptRun[];
  /** The runs that could not be judged, which are kept. Always there with `filters`. */
  unsearched?: Unsearched[];
  /** With `filters`: the runs that stay and cite an erased one. With `before` alone: the continuations that stay. */
  citing?: Citing[];
  /** The digest of the ledger's last batch. */
  head: string | null;
}

/** Adds a tombstone for each run to the ledger, and only then removes its content. Safe to kill and repeat. */
export async function erase(location: string, options: EraseOptions): Promise<EraseResult> {
  checkOptions(options);
  const policy = options.policy === undefined ? {} : await readPolicy(options.policy);
  const store = await openStore(location, { writable: true });
  const { ledger } = store;
  // A damaged ledger is refused before any run is looked at.
  await ledger.batches();
  await assertHoldsAreKnown(store, policy);
  const { ids, undated, unsearched } = await chosenRuns(store, options);
  const encrypted = new Set<string>();
  const kept: KeptRun[] = [];
  async function erasableAmong(chosen: string[]): Promise<string[]> {
    for (const id of await encryptedAmong(store, chosen)) encrypted.add(id);
    const objections = await mapBounded(chosen, (id) => whyKept(store, id, policy), options.onProgress, 4);
    for (const run of objections) if (run) kept.push(run);
    return chosen.filter((_, at) => objections[at] === undefined);
  }
  const erased = await erasableAmong(ids);
  if (options.ids) {
    const related = await relatedRuns(store, erased, ids);
    erased.push(...(await erasableAmong(related.ids.sort(compareCodePoints))));
    for (const run of related.unsearched) unsearched.push(run);
  }

  if (!options.dryRun) {
    const work = (): Promise<void> => removeRuns(store, erased, options);
    await (erased.length > 0 ? whileErasing(store.files, options.ids === undefined, work) : work());
  }
  const citing = await citingRuns(store, erased, options);
  return {
    erased,
    ...(encrypted.size > 0 && { encrypted: erased.filter((id) => encrypted.has(id)) }),
    undated,
    kept,
    ...((options.filters || unsearched.length > 0) && { unsearched }),
    ...((options.filters || citing.length > 0) && { citing }),
    head: (await ledger.head())?.digest ?? null,
  };
}

async function citingRuns(store: Store, erased: string[], { ids, filters }: EraseOptions): Promise<Citing[]> {
  if (filters) return runsCiting(store, erased);
  return ids ? [] : (await continuationsOf(store, erased)).map(({ id, first }) => ({ id, cites: [first] }));
}

async function removeRuns(store: Store, ids: string[], { reason, onProgress }: EraseOptions): Promise<void> {
  const { ledger } = store;
  const room = new Room(store, ids);
  await removeDrafts(store.files);
  // Read before anything is removed, which a full disk can bring forward.
  const tombstones = await mapBounded(ids, async (id): Promise<Tombstone> => {
    const head = (await ledger.entry(id)).sealed?.head ?? (await statedHead(store.run(id).files));
    const ended = await endOf(store, id);
    const ingest = (await mayBeIngest(store.run(id))) && { ingest: "true" as const };
    return { erased: id, head, reason: reason.trim(), ...(ended && { ended }), ...ingest };
  });
  for (;;) {
    const entries = await ledger.entries();
    const waiting = tombstones
      .filter(({ erased }) => !entries.get(erased)?.erased)
      .slice(0, LEDGER_LIMITS.leavesInBatch)
      // A sealer may have got in first, with a run that has closed since.
      .map((tombstone) => ({ ...tombstone, head: entries.get(tombstone.erased)?.sealed?.head ?? tombstone.head }));
    if (waiting.length === 0) break;
    await room.makeFor(() => ledger.append({ runs: [], tombstones: waiting }));
  }
  await mapBounded(ids, (id) => removeContent(store.run(id)), onProgress, 4);
  await abortErasedUploads(store);
  await removeErasedRows(store).catch((error: unknown) => (isFull(error) ? dropCatalog(store) : Promise.reject(error)));
}

/** The mark goes in first, so that at no moment does the run look merely damaged. */
async function removeContent({ id, files, store }: RunHandle): Promise<void> {
  const mark = (await store.ledger.proveErasure(id)) as Uint8Array;
  try {
    await putMark(files, mark);
  } catch (error) {
    if (!isFull(error)) throw error;
    await files.remove("");
    // The tombstone is enough. If there is still no room, the next erasure adds the mark.
    await putMark(files, mark).catch((again: unknown) => (isFull(again) ? files.remove("") : Promise.reject(again)));
    return;
  }
  await sweepErased(files);
}

/** Replaces any other file that has the mark's name. */
async function putMark(run: Directory, mark: Uint8Array): Promise<void> {
  if (await run.create(ERASED_FILE, mark)) return;
  if ((await run.digest(ERASED_FILE).catch(unlessOutage(undefined)))?.digest === digestBytes(mark)) return;
  await run.remove(ERASED_FILE);
  await run.create(ERASED_FILE, mark);
}

function checkOptions({ reason, ids, before, filters }: EraseOptions): void {
  const text = typeof reason === "string" ? reason.trim() : "";
  if (text === "" || text.length > LEDGER_LIMITS.reasonLength || /[\p{Cc}\p{Cs}]/u.test(text)) {
    const message = `Erasing needs a reason: one line of at most ${LEDGER_LIMITS.reasonLength} characters.`;
    throw new StoreError("bad-erasure", message);
  }
  const hasFilter = isPlainObject(filters) && (looksInside(filters) || filters.state !== undefined);
  const isDate = before instanceof Date && !Number.isNaN(before.getTime());
  const isByAge = isDate && (filters === undefined || hasFilter);
  if (ids ? (before ?? filters) !== undefined || !Array.isArray(ids) : !(before === undefined ? hasFilter : isByAge)) {
    throw new StoreError(
      "bad-erasure",
      "Give either `ids`, a list of runs, or `before`, a valid Date, or `filters` with at least one filter.",
    );
  }
}
