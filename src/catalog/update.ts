// Brings the catalog up to date with the ledger, in steps. Each step writes new parts, then the next version of the
// contents, then deletes the files that this version does not name. A race or a crash leaves only unnamed files.

import { isDenied, mapBounded, type OnProgress, StoreError } from "../files/index.js";
import type { Batch, Ledger } from "../ledger/index.js";
import { judgeCandidate, type Store } from "../read/index.js";
import { codeOf, groupBy, messageOf } from "../util/index.js";
import {
  CONTENTS_FOLDER,
  type Contents,
  contentsPath,
  hasDocuments,
  latestVersion,
  NO_CONTENTS,
  readContents,
  versionIn,
  writeContents,
} from "./contents.js";
import { type CatalogRows, withLineage } from "./lineage-rows.js";
import {
  CATALOG_FOLDER,
  type CatalogPart,
  DamagedCatalog,
  FULL_ROWS,
  PartReader,
  parseFileName,
  pathsOf,
  writeParts,
} from "./part.js";

export interface UpdateOptions {
  /** Starts again from the runs' own files. */
  reindex?: boolean;
  /** The rows of runs that the caller has just read, so that they are not read again. */
  rows?: ReadonlyMap<string, CatalogRows>;
  onProgress?: OnProgress;
}

/** Parts of one day and of similar size are merged once there are this many. */
const MERGED_AT = 8;
/** Batches in each step of a long backlog. A short backlog goes one by one, so racing processes take the same steps. */
const BATCHES_IN_STEP = 32;
const RUNS_IN_STEP = 50_000;

/** Returns the reason if obsolete files could not be deleted. */
export async function updateCatalog(store: Store, options: UpdateOptions = {}): Promise<string | undefined> {
  let { reindex = false } = options;
  for (;;) {
    const { version, contents, litter, hasDrafts } = await survey(store);
    const refusal = await removeAll(store, litter);
    let next: Contents | undefined;
    try {
      if (reindex || contents === undefined) next = await emptied(store);
      else {
        next = await withNextBatches(store, version + 1, contents, options);
        if (refusal === undefined) next ??= await withPartTraced(store, version + 1, contents, options);
        if (refusal === undefined) next ??= await withSmallPartsMerged(store, version + 1, contents);
        // Use up the next version number, so that the files a crashed writer left for it can be deleted.
        if (refusal === undefined && hasDrafts) next ??= contents;
      }
    } catch (error) {
      // Retry if `erase` deleted our draft, or another process replaced the parts that this step was reading.
      const isOvertaken = (await latestVersion(store.files)) !== version;
      if (isOvertaken && (error instanceof DamagedCatalog || codeOf(error) === "ENOENT")) continue;
      if (!(error instanceof DamagedCatalog)) throw error;
      next = await emptied(store);
    }
    if (next === undefined) return refusal;
    if (await writeContents(store.files, version + 1, next)) reindex = false;
  }
}

interface Survey {
  version: number;
  /** Absent if the catalog must be built again. */
  contents?: Contents;
  /** Files that no version will ever name. */
  litter: string[];
  /** Whether some files were written for the next version. */
  hasDrafts: boolean;
}

async function survey(store: Store): Promise<Survey> {
  const { version, contents } = await readContents(store);
  const files = new Map((await store.files.walk(CATALOG_FOLDER)).map(({ path, bytes }) => [path, bytes]));
  if ((await latestVersion(store.files)) !== version) return survey(store);
  const named = new Set(contents?.parts.flatMap(pathsOf));
  if (!contents || [...named].some((path) => files.get(path) !== parseFileName(path).bytes)) {
    return { version, litter: [], hasDrafts: false };
  }
  const others = [...files.keys()].filter((path) => /\.(parquet|keys)$/.test(path) && !named.has(path));
  const stale = others.filter((path) => parseFileName(path).version !== version + 1);
  const outdated = [...files.keys()].filter(
    (path) => path.startsWith(CONTENTS_FOLDER) && path !== contentsPath(version) && versionIn(path) > 0,
  );
  return { version, contents, litter: [...stale, ...outdated], hasDrafts: stale.length < others.length };
}

async function removeAll(store: Store, paths: string[]): Promise<string | undefined> {
  try {
    await mapBounded(paths, (path) => store.files.remove(`${CATALOG_FOLDER}/${path}`), undefined, 4);
    return undefined;
  } catch (error) {
    if (isDenied(error)) return messageOf(error);
    throw error;
  }
}

/** Tests whether deletes are allowed. If not, rewritten rows would count twice in tools that read every file. */
async function refusalToDelete(store: Store): Promise<string | undefined> {
  await store.files.create(`${CATALOG_FOLDER}/probe`, new Uint8Array());
  return removeAll(store, ["probe"]);
}

async function emptied(store: Store): Promise<Contents> {
  const refusal = await refusalToDelete(store);
  if (refusal === undefined) return NO_CONTENTS;
  throw new StoreError(
    "store-refused",
    `Building the catalog again needs the right to delete in ${CATALOG_FOLDER}. ${refusal}`,
  );
}

async function withNextBatches(
  store: Store,
  version: number,
  contents: Contents,
  options: UpdateOptions,
): Promise<Contents | undefined> {
  const batches = await nextBatches(store.ledger, contents.batch);
  const last = batches.at(-1);
  if (last === undefined) return undefined;
  const erased = new Set(batches.flatMap(({ tombstones }) => tombstones.map((tombstone) => tombstone.erased)));
  const consult = new Set(batches.filter(({ tombstones }) => tombstones.length > 0).map(({ number }) => number));
  const sealed = batches.flatMap(({ number, runs }) => runs.map(({ id, head }) => ({ id, head, batch: number })));
  async function read({ id, head, batch }: (typeof sealed)[number]): Promise<CatalogRows[]> {
    const rows = options.rows?.get(id) ?? (await readRows(store, id, hasDocuments(contents)));
    if (rows?.run.head === head && rows.damage === undefined) return [{ ...rows, run: { ...rows.run, batch } }];
    consult.add(batch);
    return [];
  }
  const kept = sealed.filter(({ id }) => !erased.has(id));
  const added = await writeParts(store.files, version, (await mapBounded(kept, read, options.onProgress)).flat());
  return {
    batch: last.number,
    digest: last.digest,
    consult: [...contents.consult, ...[...consult].sort((a, b) => a - b)],
    parts: [...(await withoutRuns(store, version, contents.parts, erased)), ...added],
  };
}

async function readRows(store: Store, id: string, traces: boolean): Promise<CatalogRows | undefined> {
  const { rows, stored } = (await judgeCandidate(store.run(id), { id, present: true }, {})) ?? {};
  return rows && stored && withLineage(rows, stored, traces);
}

/** Once the store has an ingest, adds the uses of the runs that were catalogued without them, one part in each step. */
async function withPartTraced(
  store: Store,
  version: number,
  contents: Contents,
  { onProgress }: UpdateOptions,
): Promise<Contents | undefined> {
  const due = hasDocuments(contents) && contents.parts.find(({ untraced }) => untraced > 0);
  if (!due || (await refusalToDelete(store)) !== undefined) return undefined;
  async function trace(rows: CatalogRows): Promise<CatalogRows> {
    if ((rows.tracing ?? "untraced") !== "untraced") return rows;
    const again = await readRows(store, rows.run.id, true);
    const isSound = again?.run.head === rows.run.head && again.damage === undefined;
    return isSound ? { ...again, run: rows.run } : { ...rows, tracing: "partial" };
  }
  const runs = await mapBounded(await new PartReader(store.files, due).everything(), trace, onProgress);
  const others = contents.parts.filter((part) => part !== due);
  return { ...contents, parts: [...others, ...(await writeParts(store.files, version, runs))] };
}

async function nextBatches(ledger: Ledger, after: number): Promise<Batch[]> {
  const isBacklog = (await ledger.statement(after + 1)) && (await ledger.statement(after + BATCHES_IN_STEP));
  const batches: Batch[] = [];
  for (let runs = 0; batches.length < (isBacklog ? BATCHES_IN_STEP : 1) && runs < RUNS_IN_STEP; ) {
    const batch = await ledger.batch(after + batches.length + 1);
    if (batch === undefined) break;
    batches.push(batch);
    runs += batch.runs.length;
  }
  return batches;
}

async function withoutRuns(
  store: Store,
  version: number,
  parts: CatalogPart[],
  ids: Set<string>,
): Promise<CatalogPart[]> {
  if (ids.size === 0) return parts;
  const rest: CatalogPart[] = [];
  for (const part of parts) {
    const reader = new PartReader(store.files, part);
    if ((await reader.column("id")).some((id) => ids.has(id))) {
      const runs = (await reader.everything()).filter(({ run }) => !ids.has(run.id));
      rest.push(...(await writeParts(store.files, version, runs)));
    } else rest.push(part);
  }
  return rest;
}

/** Merges only parts of similar size, so that each row is rewritten a few times at most. */
async function withSmallPartsMerged(store: Store, version: number, contents: Contents): Promise<Contents | undefined> {
  const small = contents.parts.filter(({ rows }) => rows < FULL_ROWS);
  const alike = groupBy(small, ({ day, rows }) => `${day} ${Math.floor(Math.log(rows) / Math.log(MERGED_AT))}`);
  const rowsIn = (parts: CatalogPart[]): number => parts.reduce((sum, { rows }) => sum + rows, 0);
  const due = [...alike.values()].find((parts) => parts.length >= MERGED_AT || rowsIn(parts) >= FULL_ROWS);
  if (due === undefined || (await refusalToDelete(store)) !== undefined) return undefined;
  const merged: CatalogPart[] = [];
  for (const part of due) if (rowsIn(merged) < FULL_ROWS) merged.push(part);
  const runs = await mapBounded(merged, (part) => new PartReader(store.files, part).everything());
  const others = contents.parts.filter((part) => !merged.includes(part));
  return { ...contents, parts: [...others, ...(await writeParts(store.files, version, runs.flat()))] };
}

/** Removes erased runs' rows from every file of the catalog, or throws. Does nothing if there is no catalog. */
export async function removeErasedRows(store: Store): Promise<void> {
  const entries = await store.files.list(CATALOG_FOLDER);
  if (entries === undefined) return;
  // A killed writer's half-written files.
  const drafts = entries.map(({ name }) => name).filter((name) => name.startsWith("."));
  const refusal = (await updateCatalog(store)) ?? (await removeAll(store, drafts));
  if (refusal === undefined) return;
  const advice = `Allow deletes in ${CATALOG_FOLDER}, and run the command again.`;
  throw new StoreError(
    "store-refused",
    `The runs are erased, but their rows are still in the catalog. ${advice} ${refusal}`,
  );
}

/** Removes the whole catalog, which the next `seal` builds again. */
export function dropCatalog(store: Store): Promise<void> {
  return store.files.remove(CATALOG_FOLDER);
}
