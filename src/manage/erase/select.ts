// Which runs an erasure is asked to remove.

import { runsToErase } from "../../catalog/index.js";
import {
  type Directory,
  mapBounded,
  type OnProgress,
  type Reader,
  StoreError,
  unlessOutage,
  within,
} from "../../files/index.js";
import { ERASED_FILE, isRunName, LIMITS, ledgerTime } from "../../format/index.js";
import {
  type Filters,
  kindOf,
  type LedgerEntry,
  readManifest,
  recordFiles,
  runFolders,
  type Unsearched,
} from "../../read/index.js";
import { compareCodePoints, fromUtf8 } from "../../util/index.js";

export type Entries = Map<string, LedgerEntry>;

interface Choice {
  ids?: readonly string[];
  before?: Date;
  filters?: Filters;
  reason: string;
  onProgress?: OnProgress;
}

/** With both `before` and `filters`, a run must meet both. */
export async function chosenRuns(
  store: Directory,
  entries: Entries,
  { ids = [], before, filters, reason, onProgress }: Choice,
): Promise<{ ids: string[]; undated: string[]; unsearched?: Unsearched[] }> {
  if (filters === undefined) {
    if (before) return endedBefore(store, entries, await runFolders(store), before, onProgress);
    return { ids: await namedRuns(store, entries, ids), undated: [] };
  }
  const { ids: passing, unsearched } = await runsToErase(store, filters, onProgress);
  // A run with a tombstone passes no filter, so a repeated call finds its unfinished erasures by their `reason`.
  const begun = [...entries].flatMap(([id, { erased }]) => (erased?.tombstone.reason === reason.trim() ? id : []));
  const areDone = await mapBounded(begun, (id) => isEmptied(within(store, id)));
  const all = [...new Set([...passing, ...begun.filter((_, at) => !areDone[at])])].sort(compareCodePoints);
  return {
    ...(before ? await endedBefore(store, entries, all, before, onProgress) : { ids: all, undated: [] }),
    unsearched,
  };
}

async function isEmptied(run: Reader): Promise<boolean> {
  const names = (await run.list(""))?.map(({ name }) => name);
  return names?.length === 1 && names[0] === ERASED_FILE;
}

/** Throws if any id names no run, so that a typing error erases nothing. */
async function namedRuns(store: Directory, entries: Entries, ids: readonly string[]): Promise<string[]> {
  const isFolder = new Map((await store.list(""))?.map(({ name, folder }) => [name, folder]));
  for (const id of ids) {
    if (isFolder.get(id) === false) {
      throw new StoreError("no-run", `${id} is a file or a link, not a run's folder. Nothing was erased.`);
    }
    if (!entries.has(id) && !(isRunName(id) && isFolder.get(id) && (await kindOf(within(store, id))))) {
      const advice = "Give a run's folder, such as runs/RUN_ID, or a store with --older-than";
      throw new StoreError("no-run", `${store.location} has no run ${id}, so nothing was erased. ${advice}.`);
    }
  }
  return [...new Set(ids)].sort(compareCodePoints);
}

async function endedBefore(
  store: Directory,
  entries: Entries,
  ids: string[],
  before: Date,
  onProgress?: OnProgress,
): Promise<{ ids: string[]; undated: string[] }> {
  async function judge(id: string): Promise<"erase" | "keep" | "undated"> {
    const run = within(store, id);
    if (entries.get(id)?.erased) return (await isEmptied(run)) ? "keep" : "erase";
    if ((await kindOf(run)) === undefined) return "keep";
    const ended = await endOf(store, entries, id);
    return ended === undefined ? "undated" : new Date(ended) < before ? "erase" : "keep";
  }
  const verdicts = await mapBounded(ids, judge, onProgress);
  const having = (verdict: string): string[] => ids.filter((_, index) => verdicts[index] === verdict);
  return { ids: having("erase"), undated: having("undated") };
}

/** When the run ended. The ledger is asked first, which saves a read and works for a run in cold storage. */
export async function endOf(store: Directory, entries: Entries, id: string): Promise<string | undefined> {
  return entries.get(id)?.sealed?.ended ?? lastRecordsEnd(within(store, id)).catch(unlessOutage(undefined));
}

/** Records chain in order of finishing, so the last one has the run's end. */
async function lastRecordsEnd(run: Reader): Promise<string | undefined> {
  const last = (await readManifest(run))?.chain.at(-1)?.file ?? (await recordFiles(run))?.at(-1);
  const ended: unknown = last && JSON.parse(fromUtf8(await run.read(last, LIMITS.recordBytes))).time.ended;
  return typeof ended === "string" ? ledgerTime(ended) : undefined;
}
