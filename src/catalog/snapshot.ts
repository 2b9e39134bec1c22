// A store at one moment: the runs that the catalog has rows for, and the rest, whose own files must be read.

import { type Directory, type FolderEntry, mapBounded } from "../files/index.js";
import { isRunName, LedgerError } from "../format/index.js";
import {
  batchNumbers,
  type Candidate,
  type Filters,
  indexLedger,
  type LedgerEntry,
  type RunPlace,
  readBatchAt,
  type StorePlace,
  scanLedger,
} from "../read/index.js";
import { compareCodePoints, DAY } from "../util/index.js";
import { type Contents, latestVersion, readContents } from "./contents.js";
import { NameSet } from "./name-set.js";
import { type CatalogPart, DamagedCatalog, PartReader } from "./part.js";

/** A merge may remove a part while it is being read. */
const MOST_TRIES = 3;

/**
 * Runs `answer`, and retries if the catalog changes under it. The last try uses no catalog, so `answer` must have no
 * side effects.
 */
export async function withSnapshot<T>(
  place: RunPlace | StorePlace,
  answer: (snapshot: CatalogSnapshot) => Promise<T>,
): Promise<T> {
  const { store } = place;
  for (let tries = 0; tries < MOST_TRIES && place.id === undefined && !place.only; tries++) {
    const { version, contents } = await readContents(store);
    if (!contents?.parts.length) break;
    try {
      return await answer(await withCatalog(store, contents));
    } catch (error) {
      if (!(error instanceof DamagedCatalog || error instanceof LedgerError)) throw error;
      if ((await latestVersion(store)) === version) break;
    }
  }
  return answer(await withoutCatalog(place));
}

export async function withoutCatalog(place: RunPlace | StorePlace): Promise<CatalogSnapshot> {
  const { entries } = indexLedger((await scanLedger(place.store)).batches);
  return new CatalogSnapshot(
    place.store,
    [],
    await foldersOf(place.store),
    entries,
    place.id === undefined ? place.only : [place.id],
  );
}

/** The catalog stands in for most of the ledger, which takes far longer to read. */
async function withCatalog(store: Directory, { batch, consult, parts }: Contents): Promise<CatalogSnapshot> {
  const later = (await batchNumbers(store)).filter((number) => number > batch);
  const batches = await mapBounded([...consult, ...later], (number) => readBatchAt(store, number));
  const { entries } = indexLedger(batches.filter((each) => each !== undefined));
  return new CatalogSnapshot(store, parts, await foldersOf(store), entries);
}

/** Only a listing shows the runs that were copied in, and those that were deleted. */
async function foldersOf(store: Directory): Promise<NameSet> {
  const folders = new NameSet();
  const visit = ({ name, folder }: FolderEntry): unknown => folder && folders.add(name);
  if (store.eachEntry) store.eachEntry(visit);
  else (await store.list(""))?.forEach(visit);
  return folders;
}

/** Opening a part removes its runs from `folders` and `entries`. `rest` returns whatever remains in them. */
export class CatalogSnapshot {
  private readonly unopened: Set<CatalogPart>;
  private readonly deleted: Candidate[] = [];

  constructor(
    readonly store: Directory,
    private readonly parts: CatalogPart[],
    private readonly folders: NameSet,
    private readonly entries: Map<string, LedgerEntry>,
    private readonly only?: string[],
  ) {
    this.unopened = new Set(parts);
  }

  /** The parts that may hold a run that passes the filters. */
  partsFor({ since, until, state = "sealed" }: Filters): CatalogPart[] {
    return this.parts.filter(({ day }) => {
      const start = Date.parse(day);
      return state === "sealed" && !(since && start + DAY <= since.getTime()) && !(until && start >= until.getTime());
    });
  }

  /** Call once for each part. `gone` has the positions of the runs erased or deleted since the part was written. */
  async open(part: CatalogPart): Promise<{ reader: PartReader; gone: Set<number> }> {
    this.unopened.delete(part);
    const reader = new PartReader(this.store, part);
    const gone = new Set<number>();
    const deleted: number[] = [];
    (await reader.column("id")).forEach((id, position) => {
      const entry = this.entries.size > 0 ? this.entries.get(id) : undefined;
      if (entry?.erased || !this.folders.delete(id)) {
        gone.add(position);
        if (!entry) deleted.push(position);
      } else if (entry) this.entries.delete(id);
    });
    for (const run of await reader.sealedAt(deleted)) this.deleted.push({ ...run, present: false });
    return { reader, gone };
  }

  /** The runs that have no rows in the catalog, or are gone. Call this after every `open`. */
  async rest(): Promise<Candidate[]> {
    for (const part of this.unopened) await this.open(part);
    const { entries } = this;
    const folders = new Set(this.folders.names());
    const ids = new Set(this.only ?? [...folders, ...entries.keys()].filter(isRunName).sort(compareCodePoints));
    const others = Array.from(ids, (id): Candidate => {
      const { sealed, erased } = entries.get(id) ?? {};
      return {
        id,
        present: folders.has(id),
        sealed: sealed && { head: sealed.head, batch: sealed.batch.number },
        erased: erased?.tombstone,
      };
    });
    return [...this.deleted, ...others];
  }
}
