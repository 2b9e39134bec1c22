// Looks chunks and documents up in the catalog's tables, and in the own files of the runs that it lacks.

import { mapBounded, ReadError } from "../files/index.js";
import {
  type ChunkIndex,
  type IndexedChunk,
  type IndexedDocument,
  type IndexScope,
  indexOfRuns,
  joinIndexes,
  storeIndex,
} from "../lineage/index.js";
import { checkKept, type Store } from "../read/index.js";
import { groupBy } from "../util/index.js";
import type { ChunkRow, DocumentRow } from "./lineage-rows.js";
import { DamagedCatalog, type PartReader } from "./part.js";
import { type CatalogSnapshot, withSnapshot } from "./snapshot.js";

/** Gives the answers of `storeIndex`, and turns to that if the catalog is damaged or changes under it. */
export function catalogIndex(store: Store, mostUncatalogued?: number): ChunkIndex {
  if (store.isExcerpt) return storeIndex(store);
  const fallback = storeIndex(store);
  let index: Promise<ChunkIndex> | undefined;
  async function ask<Answer>(question: (index: ChunkIndex) => Promise<Answer>): Promise<Answer> {
    index ??= withSnapshot({ store, mostUncatalogued }, snapshotIndex);
    try {
      return await question(await index);
    } catch (error) {
      if (!(error instanceof DamagedCatalog)) throw error;
      index = Promise.resolve(fallback);
      return question(fallback);
    }
  }
  return {
    chunks: (digests) => ask((each) => each.chunks(digests)),
    documents: (names) => ask((each) => each.documents(names)),
    digestsOf: (names) => ask((each) => each.digestsOf(names)),
    holds: (id) => ask((each) => each.holds(id)),
    scope: () => ask((each) => each.scope()),
  };
}

/** For a snapshot of a whole store. Its answers may throw `DamagedCatalog`. */
export async function snapshotIndex(snapshot: CatalogSnapshot): Promise<ChunkIndex> {
  const readers = await snapshot.keepOpen();
  const rest = await snapshot.rest();
  const tables = new TableIndex(snapshot, readers, new Set(rest.map(({ id }) => id)));
  const others = await indexOfRuns(snapshot.store, rest);
  return joinIndexes(async () => [tables, others]);
}

class TableIndex implements ChunkIndex {
  readonly #readers: PartReader[];
  readonly #documents = new Map<string, DocumentRow[]>();
  #scope: Promise<IndexScope> | undefined;

  constructor(
    private readonly snapshot: CatalogSnapshot,
    readers: PartReader[],
    /** The runs whose rows do not count, if they have any: those that were erased or deleted since. */
    private readonly others: Set<string>,
  ) {
    this.#readers = readers.filter(({ part }) => part.files.documents !== undefined);
  }

  async chunks(digests: readonly string[]): Promise<IndexedChunk[]> {
    const rows = await this.#lookUp<ChunkRow>("chunks", "digest", digests);
    const ingested = await this.#documentRows([...new Set(rows.map(({ document }) => document))]);
    const byPlace = new Map(ingested.map((row) => [placeOf(row), row]));
    const documentOf = (chunk: ChunkRow): DocumentRow => byPlace.get(placeOf(chunk)) as DocumentRow;
    await mapBounded([...new Set(rows.map(documentOf))], (row) => this.#confirm(row));
    return rows.map((row) => ({
      ...indexed(documentOf(row)),
      digest: row.digest,
      start: row.start_byte,
      end: row.end_byte,
    }));
  }

  async documents(names: readonly string[]): Promise<IndexedDocument[]> {
    return (await this.#documentRows(names)).map(indexed);
  }

  async #documentRows(names: readonly string[]): Promise<DocumentRow[]> {
    const unknown = names.filter((name) => !this.#documents.has(name));
    const found = groupBy(await this.#lookUp<DocumentRow>("documents", "document", unknown), (row) => row.document);
    for (const name of unknown) this.#documents.set(name, found.get(name) ?? []);
    return names.flatMap((name) => this.#documents.get(name) ?? []);
  }

  /** A row counts only while the ingest still has the list that it came from. Unpacking an archive would cost too much. */
  async #confirm({ run_id, list_file: file, list_digest: digest }: DocumentRow): Promise<void> {
    const { files } = this.snapshot.store.run(run_id);
    try {
      if (!(await files.isPacked?.())) await checkKept(files, { file, digest });
    } catch (error) {
      throw error instanceof ReadError ? new DamagedCatalog(`${file} of ${run_id} is missing or altered`) : error;
    }
  }

  async digestsOf(names: readonly string[]): Promise<string[]> {
    return (await this.#lookUp<ChunkRow>("chunks", "document", names, ["digest"])).map(({ digest }) => digest);
  }

  async holds(id: string): Promise<boolean> {
    return this.snapshot.isCatalogued(id) && !this.others.has(id);
  }

  scope(): Promise<IndexScope> {
    this.#scope ??= this.#readScope();
    return this.#scope;
  }

  async #readScope(): Promise<IndexScope> {
    let hasIngests = false;
    for (const reader of this.#readers) {
      hasIngests ||= this.others.size === 0 || (await reader.ingestIds()).some((id) => !this.others.has(id));
    }
    return { seesLaterIngests: !this.snapshot.store.isExcerpt, hasIngests, unseen: [] };
  }

  async #lookUp<Row extends { run_id: string }>(...query: Parameters<PartReader["lookUp"]>): Promise<Row[]> {
    const found: Row[][] = [];
    for (const reader of query[2].length > 0 ? this.#readers : []) found.push(await reader.lookUp<Row>(...query));
    return found.flat().filter(({ run_id }) => !this.others.has(run_id));
  }
}

function placeOf({ run_id, version, document }: DocumentRow | ChunkRow): string {
  return `${run_id} ${version} ${document}`;
}

function indexed({ run_id, document, version, started, ended, ok }: DocumentRow): IndexedDocument {
  return { run: run_id, document, version, started, ended, ok };
}
