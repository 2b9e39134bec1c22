// A store at one moment: the runs that the catalog has rows for, and the rest, whose own files must be read.

import { StoreError } from "../files/index.js";
import { LedgerError } from "../format/index.js";
import type { LedgerEntry } from "../ledger/index.js";
import { type Candidate, candidatesOf, type Filters, type LocatedRuns, type Store, valuesOf } from "../read/index.js";
import { codeOf, DAY, grouped } from "../util/index.js";
import { type Contents, latestVersion, readContents } from "./contents.js";
import { NameSet } from "./name-set.js";
import { type CatalogPart, DamagedCatalog, PartReader } from "./part.js";

/** A merge may remove a part while it is being read. */
const MOST_TRIES = 3;

export interface SearchedRuns extends LocatedRuns {
  /** For a question that is asked in passing: it is refused if more runs than this have to be read from their files. */
  mostUncatalogued?: number;
  /** Told as early as can be that at least this many runs pass. It may throw, to end a search that finds too many. */
  checkCount?: (runs: number) => void;
}

/**
 * Runs `query`, and retries if the catalog changes under it. The last try uses no catalog, so `query` must have no
 * side effects.
 */
export async function withSnapshot<T>(
  place: SearchedRuns,
  query: (snapshot: CatalogSnapshot) => Promise<T>,
): Promise<T> {
  const { store } = place;
  for (let tries = 0; tries < MOST_TRIES && !place.only; tries++) {
    const { version, contents } = await readContents(store).catch((error: unknown) => {
      // Without an identity the catalog is closed, but the store may have runs that are not encrypted.
      if (codeOf(error) !== "no-identity") throw error;
      return { version: 0, contents: undefined };
    });
    if (!contents?.parts.length) break;
    try {
      return await query(await withCatalog(place, contents));
    } catch (error) {
      if (!(error instanceof DamagedCatalog || error instanceof LedgerError)) throw error;
      if ((await latestVersion(store.files)) === version) break;
    }
  }
  return query(await withoutCatalog(place));
}

/** As `withSnapshot`, but uses no catalog if it cannot answer these filters. */
export async function withSnapshotFor<T>(
  place: SearchedRuns,
  filters: Filters,
  query: (snapshot: CatalogSnapshot) => Promise<T>,
): Promise<T> {
  return asksForDamage(filters) ? query(await withoutCatalog(place)) : withSnapshot(place, query);
}

/** Whether the filter asks for a state that the catalog cannot know, since it shows runs as they were sealed. */
export function asksForDamage({ state }: Filters): boolean {
  return valuesOf(state).some((each) => each === "unreadable" || each === "deleted" || each === "erased");
}

async function withoutCatalog({ store, only, mostUncatalogued }: SearchedRuns): Promise<CatalogSnapshot> {
  const { entries } = await store.ledger.scan();
  return new CatalogSnapshot(store, [], await namesIn(store), entries, only, mostUncatalogued);
}

/** The catalog stands in for most of the ledger, which takes far longer to read. */
async function withCatalog(
  { store, mostUncatalogued }: SearchedRuns,
  { batch, consult, parts }: Contents,
): Promise<CatalogSnapshot> {
  const entries = await store.ledger.entriesAfter(batch, consult);
  return new CatalogSnapshot(store, parts, await namesIn(store), entries, undefined, mostUncatalogued);
}

/** Only a listing shows the runs that were copied in, and those that were deleted. */
async function namesIn(store: Store): Promise<NameSet> {
  const names = new NameSet();
  await store.eachName((name) => names.add(name));
  return names;
}

interface OpenPart {
  reader: PartReader;
  /** The positions of the runs that were erased or deleted since the part was written. */
  gone: Set<number>;
}

/** Opening a part removes its runs from `folders` and `entries`. `rest` returns whatever remains in them. */
export class CatalogSnapshot {
  private readonly unopened: Set<CatalogPart>;
  private readonly kept = new Map<CatalogPart, OpenPart>();
  private readonly deleted: Candidate[] = [];

  constructor(
    readonly store: Store,
    private readonly parts: CatalogPart[],
    private readonly folders: NameSet,
    private readonly entries: Map<string, LedgerEntry>,
    readonly only?: string[],
    private readonly mostUncatalogued = Infinity,
  ) {
    this.unopened = new Set(parts);
  }

  /** The parts that may hold a run that passes the filters. */
  partsFor({ since, until, state }: Filters): CatalogPart[] {
    if (valuesOf(state).some((each) => each !== "sealed")) return [];
    return this.parts.filter(({ day }) => {
      const start = Date.parse(day);
      return !(since && start + DAY <= since.getTime()) && !(until && start >= until.getTime());
    });
  }

  /** Opens every part and keeps it in memory, for a query that goes over them more than once. Call this first. */
  async keepOpen(): Promise<PartReader[]> {
    for (const part of this.parts) this.kept.set(part, await this.open(part));
    return Array.from(this.kept.values(), ({ reader }) => reader);
  }

  /** Whether an opened part has this run, which is still in the store. */
  isCatalogued(id: string): boolean {
    return this.folders.wasDeleted(id);
  }

  /** Call once for each part, unless they are kept open. */
  async open(part: CatalogPart): Promise<OpenPart> {
    const kept = this.kept.get(part);
    if (kept) return kept;
    this.unopened.delete(part);
    const reader = new PartReader(this.store.files, part);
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
    const others = candidatesOf(new Set(this.folders.names()), this.entries, this.only);
    const toRead = others.filter(({ present, erased }) => present && !erased).length;
    // An excerpt cannot be sealed, and so never has a catalog.
    if (toRead > this.mostUncatalogued && !this.store.isExcerpt) {
      const message = `${grouped(toRead)} runs are not in the store's catalog. \`stagewire seal\` adds them.`;
      throw new StoreError("too-many-uncatalogued", message);
    }
    return [...this.deleted, ...others];
  }
}
