// Traces runs to their sources, in the stores where their ingests are, and opens those sources.
import { ReadError, unlessReadError } from "../files/index.js";
import { digestBytes, type Entry, isHalvedDigest } from "../format/index.js";
import { readEntry, readRun, type Store, type StoredRun } from "../read/index.js";
import { appendTo, groupBy, memoized } from "../util/index.js";
import { type ChunkIndex, joinIndexes, MemoryIndex, storeIndex } from "./chunk-index.js";
import { type DocumentList, documentLists, entryWithDigest, type IngestedDocument, readDocument } from "./ingested.js";
import { type LinkedSource, lostIngests, missingIngests, resolveSources, type Source } from "./sources.js";
import { type RunUses, usesOf } from "./uses.js";

export interface Traced {
  uses: RunUses;
  sources: LinkedSource[];
  /** Why a chunk that the index lacks may have been ingested all the same. */
  missing: string[];
  /** Those, and any other reason why the run may have used a chunk that is not among `sources`. */
  doubts: string[];
  /** Whether `sources` is an answer. It is not if nothing was found and there is a doubt, or if evidence is lost. */
  isSettled: boolean;
  /** Whether anything suggests that the run works with documents. */
  isRelevant: boolean;
  hasIngests: boolean;
}

/** A source's document, in its ingest. */
export interface OpenedDocument extends IngestedDocument {
  ingest: StoredRun;
  text: Entry;
}

export interface TracerPlaces {
  /** The store that the runs are in. */
  store?: Store;
  /** The store that their ingests are in, if it is another. */
  sources?: Store;
  indexOf?: (store: Store) => ChunkIndex;
}

interface Ingest {
  run: StoredRun;
  /** The lists of each record that keeps a text, by that text's digest. */
  listsNear: Map<string, DocumentList[][]>;
  read: Map<DocumentList, Promise<IngestedDocument | undefined>>;
}

/** It caches what it reads, so make one for each task. */
export class Tracer {
  readonly #stores: Store[];
  readonly #index: ChunkIndex;
  readonly #outside = new Map<string, StoredRun>();
  readonly #ingest = memoized((id: string) => this.#readIngest(id));

  constructor({ store, sources, indexOf = storeIndex }: TracerPlaces) {
    this.#stores = [sources, store].filter((each) => each !== undefined);
    const indexes = this.#stores.map((each) => indexOf(each));
    const [first] = indexes;
    // Where the ingests are in another store, what the runs' own store lacks is of no concern.
    this.#index = { ...joinIndexes(async () => indexes), ...(first && { scope: () => first.scope() }) };
  }

  /** `id` is the run's name in its store. */
  async trace(id: string, run: StoredRun): Promise<Traced> {
    const uses = await usesOf(id, run);
    const index = await this.#indexWith(id, run);
    const sources = await resolveSources(uses, index);
    const missing = await missingIngests(uses, index);
    const damage = run.problems[0] ?? uses.damage;
    const doubts = [...(damage ? [`the run cannot be read in full: ${damage}`] : []), ...missing, ...blindSpots(run)];
    const isLost = damage !== undefined || (await lostIngests(uses, index)).length > 0;
    const isSettled = !isLost && (sources.length > 0 || doubts.length === 0);
    const { hasIngests, unseen } = await index.scope();
    const isRelevant =
      sources.length + uses.claims.length > 0 || hasIngests || unseen.some((run) => run.isIngest || run.wasErased);
    return { uses, sources, missing, doubts, isSettled, isRelevant, hasIngests };
  }

  async #indexWith(id: string, run: StoredRun): Promise<ChunkIndex> {
    if (documentLists(run).length === 0 || (await this.#index.holds(id))) return this.#index;
    this.#outside.set(id, run);
    return joinIndexes(async () => [this.#index, await new MemoryIndex().add(id, run)]);
  }

  /** The store that holds this ingest. */
  async storeOf(id: string): Promise<Store | undefined> {
    for (const store of this.#stores)
      if (["closed", "unclosed"].includes((await store.run(id).kind()) ?? "")) return store;
    return undefined;
  }

  /** Goes by the ingest's own files, not by the index. Throws if they do not bear the source out. */
  async open({ run: id, document, version, digest, start, end }: LinkedSource): Promise<OpenedDocument> {
    const { run, listsNear, read } = await this.#ingest(id);
    for (const list of listsNear.get(version)?.flat() ?? []) {
      if (!read.has(list)) read.set(list, readDocument(run, list).catch(unlessReadError));
      const found = await read.get(list);
      if (found?.document !== document || found.version !== version) continue;
      const holdsChunk = found.chunks.some(
        (chunk) => chunk.digest === digest && chunk.start === start && chunk.end === end,
      );
      if (holdsChunk) return { ...found, ingest: run, text: entryWithDigest(list.stored, version) as Entry };
    }
    throw new ReadError("missing", `the ingest ${id} has no list that holds this chunk`);
  }

  /** The document's whole text. Throws a `ReadError` if it is absent, is altered or does not hold the chunk. */
  async text(source: LinkedSource): Promise<Uint8Array> {
    const { ingest, stored, text } = await this.open(source);
    const bytes = await readEntry(ingest, stored, text);
    const chunk = bytes.subarray(source.start, source.end);
    if (digestBytes(chunk) === source.digest || isHalvedDigest(chunk, source.digest)) return bytes;
    throw new ReadError("altered", `${text.file} does not hold the chunk that its list states`);
  }

  async #readIngest(id: string): Promise<Ingest> {
    const files = (await this.storeOf(id))?.run(id).files;
    const run = this.#outside.get(id) ?? (files && (await readRun(files)));
    if (!run) throw new ReadError("missing", `the ingest ${id} is not at hand`);
    if (run.problems[0]) throw new ReadError("altered", `the ingest ${id} was altered: ${run.problems[0]}`);
    const listsNear: Ingest["listsNear"] = new Map();
    for (const [{ record }, lists] of groupBy(documentLists(run), ({ stored }) => stored)) {
      for (const { digest, recipe } of [...record.inputs, ...record.outputs]) {
        if (recipe !== "R4") appendTo(listsNear, digest, lists);
      }
    }
    return { run, listsNear, read: new Map() };
  }
}

/** Where a retrieval could have gone unrecorded. */
export function blindSpots({ manifest, records }: StoredRun): string[] {
  const spots = manifest ? [] : ["the run has not closed"];
  const hides = ({ side }: { side: string }): boolean => side === "output" || side === "wire";
  const withheld = records.find(({ record }) => record.stagewire?.withheld?.some(hides));
  const lacking = records.find(
    ({ record }) => record.stagewire?.not_recorded?.some(hides) || record.emission.gaps.length > 0,
  );
  if (withheld) spots.push(`data of ${withheld.node} was withheld`);
  if (lacking) spots.push(`data of ${lacking.node} was not recorded`);
  return spots;
}

/** What `stagewire sources --json` prints. */
export interface SourceList {
  /** In order of document and place. */
  sources: Source[];
  /** Present if the list is no answer, and may lack a source: the reasons. */
  notRun?: string[];
}

export function asSourceList({ sources, doubts, isSettled }: Traced): SourceList {
  return { sources: sources.map(({ digest: _, ...source }) => source), ...(!isSettled && { notRun: doubts }) };
}
