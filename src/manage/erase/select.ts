// Which runs an erasure is asked to remove.

import { runsToErase } from "../../catalog/index.js";
import {
  ARCHIVE_SUFFIX,
  mapBounded,
  type OnProgress,
  type RunDirectory,
  StoreError,
  unlessOutage,
} from "../../files/index.js";
import { ERASED_FILE, isRunName, LIMITS, ledgerTime } from "../../format/index.js";
import {
  type Filters,
  kindOf,
  readJournalFacts,
  readManifest,
  recordFiles,
  type Store,
  type Unsearched,
} from "../../read/index.js";
import { compareCodePoints, fromUtf8 } from "../../util/index.js";
import { foldersOfRuns, sharedIds } from "./hidden.js";
import { runsWithUploads, UPLOADS_UNKNOWN } from "./uploads.js";

interface Choice {
  ids?: readonly string[];
  before?: Date;
  filters?: Filters;
  onProgress?: OnProgress;
}

interface Chosen {
  ids: string[];
  undated: string[];
  unsearched: Unsearched[];
}

/** With both `before` and `filters`, a run must meet both. */
export async function chosenRuns(store: Store, choice: Choice): Promise<Chosen> {
  const uploading = await runsWithUploads(store);
  const stored = new Set(await store.ids());
  const doubts = [...(uploading ? [] : [UPLOADS_UNKNOWN]), ...(await foldersOfRuns(store, stored))];
  if (choice.ids)
    return { ids: await namedRuns(store, stored, choice.ids, uploading), undated: [], unsearched: doubts };
  const { ids, undated, unsearched } = await searchedRuns(store, stored, choice);
  const shared = await sharedIds(store, new Set(ids), choice);
  for (const id of (choice.filters && uploading) || []) {
    if (!isRunName(id) || stored.has(id) || (await store.ledger.has(id))) continue;
    doubts.push({ id, reason: "its upload is unfinished" });
  }
  return {
    ids: ids.filter((id) => !shared.some((run) => run.id === id)),
    undated,
    unsearched: [...unsearched, ...shared, ...doubts],
  };
}

async function searchedRuns(
  store: Store,
  stored: Set<string>,
  { before, filters, onProgress }: Choice,
): Promise<Chosen> {
  const entries = await store.ledger.entries();
  const erased = [...entries].flatMap(([id, entry]) => (entry.erased ? id : []));
  // Their rows may still be in the catalog, and their older versions in a bucket.
  const deleted = [...entries].flatMap(([id, entry]) => (entry.erased || stored.has(id) ? [] : id));
  const found = filters && (await runsToErase(store, filters, onProgress));
  const candidates = found?.ids ?? [...stored, ...deleted].filter((id) => !entries.get(id)?.erased);
  const chosen = before ? await endedBefore(store, candidates, before, onProgress) : { ids: candidates, undated: [] };
  // A run that has a tombstone passes no filter. What a kill left of it, or a backup brought back, goes in any case.
  const areDone = await mapBounded(erased, (id) => isEmptied(store, id));
  const all = [...chosen.ids, ...erased.filter((_, at) => !areDone[at])].sort(compareCodePoints);
  if (!found) return { ...chosen, ids: all, unsearched: [] };

  const reason = "it is sealed, but its files are gone";
  const unjudged = filters?.state === undefined ? deleted.map((id) => ({ id, reason })) : [];
  const doubts = [...found.unsearched, ...unjudged];
  const ends = before ? await mapBounded(doubts, ({ id }) => endOf(store, id)) : [];
  const unsearched = doubts.filter((_, at) => !(before && new Date(ends[at] ?? Number.NaN) >= before));
  return { ...chosen, ids: all, unsearched };
}

async function isEmptied(store: Store, id: string): Promise<boolean> {
  const run = store.run(id).files;
  // A payload without its key is in no listing of the run, but a copy of the keys would open it.
  if ((await run.isEncrypted?.()) && !(await store.files.lockOn?.(id + ARCHIVE_SUFFIX.encrypted))) return false;
  const names = (await run.list("").catch(unlessOutage(undefined)))?.map(({ name }) => name);
  return names?.length === 1 && names[0] === ERASED_FILE;
}

async function isThere(run: RunDirectory): Promise<boolean> {
  return ((await kindOf(run)) ?? (await readJournalFacts(run))) !== undefined;
}

/** Throws if any id names no run, so that a typing error erases nothing. */
async function namedRuns(
  store: Store,
  stored: Set<string>,
  ids: readonly string[],
  uploading?: Set<string>,
): Promise<string[]> {
  const files = new Set((await store.files.list(""))?.flatMap(({ name, folder }) => (folder ? [] : name)));
  for (const id of ids) {
    if (files.has(id)) {
      throw new StoreError("no-run", `${id} is a file or a link, not a run's folder. Nothing was erased.`);
    }
    if (uploading?.has(id)) continue;
    if (!(await store.ledger.has(id)) && !(stored.has(id) && (await isThere(store.run(id).files)))) {
      const advice = "Give a run's folder, such as runs/RUN_ID, or a store with --older-than";
      throw new StoreError("no-run", `${store.location} has no run ${id}, so nothing was erased. ${advice}.`);
    }
  }
  return [...new Set(ids)].sort(compareCodePoints);
}

async function endedBefore(
  store: Store,
  ids: string[],
  before: Date,
  onProgress?: OnProgress,
): Promise<{ ids: string[]; undated: string[] }> {
  async function judge(id: string): Promise<"erase" | "keep" | "undated"> {
    const run = store.run(id).files;
    if (!(await store.ledger.has(id)) && !(await isThere(run))) return "keep";
    const ended = await endOf(store, id);
    return ended === undefined ? "undated" : new Date(ended) < before ? "erase" : "keep";
  }
  const verdicts = await mapBounded(ids, judge, onProgress);
  const having = (verdict: string): string[] => ids.filter((_, index) => verdicts[index] === verdict);
  return { ids: having("erase"), undated: having("undated") };
}

/** When the run ended. The ledger is asked first, which saves a read and works for a run in cold storage. */
export async function endOf(store: Store, id: string): Promise<string | undefined> {
  return (
    (await store.ledger.entry(id)).sealed?.ended ?? lastRecordsEnd(store.run(id).files).catch(unlessOutage(undefined))
  );
}

/** Records chain in order of finishing, so the last one has the run's end. A run with none ended as it began. */
async function lastRecordsEnd(run: RunDirectory): Promise<string | undefined> {
  const last = (await readManifest(run))?.chain.at(-1)?.file ?? (await recordFiles(run))?.at(-1);
  if (last === undefined) return ledgerTime((await readJournalFacts(run))?.started ?? undefined);
  const ended: unknown = JSON.parse(fromUtf8(await run.read(last, LIMITS.recordBytes))).time.ended;
  return typeof ended === "string" ? ledgerTime(ended) : undefined;
}
