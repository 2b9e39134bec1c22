// Which runs an erasure is asked to remove.

import { runsToErase } from "../../catalog/index.js";
import { mapBounded, type OnProgress, type Reader, StoreError, unlessOutage } from "../../files/index.js";
import { ERASED_FILE, LIMITS, ledgerTime } from "../../format/index.js";
import { type Filters, kindOf, readManifest, recordFiles, type Store, type Unsearched } from "../../read/index.js";
import { compareCodePoints, fromUtf8 } from "../../util/index.js";

interface Choice {
  ids?: readonly string[];
  before?: Date;
  filters?: Filters;
  reason: string;
  onProgress?: OnProgress;
}

/** With both `before` and `filters`, a run must meet both. */
export async function chosenRuns(
  store: Store,
  { ids = [], before, filters, reason, onProgress }: Choice,
): Promise<{ ids: string[]; undated: string[]; unsearched?: Unsearched[] }> {
  if (filters === undefined) {
    if (before) return endedBefore(store, await store.ids(), before, onProgress);
    return { ids: await namedRuns(store, ids), undated: [] };
  }
  const { ids: passing, unsearched } = await runsToErase(store, filters, onProgress);
  // A run with a tombstone passes no filter, so a repeated call finds its unfinished erasures by their `reason`.
  const begun = [...(await store.ledger.entries())].flatMap(([id, { erased }]) =>
    erased?.tombstone.reason === reason.trim() ? id : [],
  );
  const areDone = await mapBounded(begun, (id) => isEmptied(store.run(id).files));
  const all = [...new Set([...passing, ...begun.filter((_, at) => !areDone[at])])].sort(compareCodePoints);
  return {
    ...(before ? await endedBefore(store, all, before, onProgress) : { ids: all, undated: [] }),
    unsearched,
  };
}

async function isEmptied(run: Reader): Promise<boolean> {
  const names = (await run.list(""))?.map(({ name }) => name);
  return names?.length === 1 && names[0] === ERASED_FILE;
}

/** Throws if any id names no run, so that a typing error erases nothing. */
async function namedRuns(store: Store, ids: readonly string[]): Promise<string[]> {
  const files = new Set((await store.files.list(""))?.flatMap(({ name, folder }) => (folder ? [] : name)));
  const stored = new Set(await store.ids());
  for (const id of ids) {
    if (files.has(id)) {
      throw new StoreError("no-run", `${id} is a file or a link, not a run's folder. Nothing was erased.`);
    }
    if (!(await store.ledger.has(id)) && !(stored.has(id) && (await store.run(id).kind()))) {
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
    if ((await store.ledger.entry(id)).erased) return (await isEmptied(run)) ? "keep" : "erase";
    if ((await kindOf(run)) === undefined) return "keep";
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

/** Records chain in order of finishing, so the last one has the run's end. */
async function lastRecordsEnd(run: Reader): Promise<string | undefined> {
  const last = (await readManifest(run))?.chain.at(-1)?.file ?? (await recordFiles(run))?.at(-1);
  const ended: unknown = last && JSON.parse(fromUtf8(await run.read(last, LIMITS.recordBytes))).time.ended;
  return typeof ended === "string" ? ledgerTime(ended) : undefined;
}
