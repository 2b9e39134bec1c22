// Looks chunks up by digest. The index here reads a store's runs; the catalog has one that answers from its tables.
import { isAbsent, mapBounded, unlessOutage } from "../files/index.js";
import type { Span } from "../format/index.js";
import { type Candidate, candidatesOf, readRun, type Store, type StoredRun } from "../read/index.js";
import { appendTo, codeOf, messageOf } from "../util/index.js";
import { documentLists, type RunTimes, readDocument, timesOf } from "./ingested.js";

/** One document in one ingest. The times are those of the whole ingest. */
export interface IndexedDocument extends RunTimes {
  document: string;
  version: string;
  /** The ingest's id. */
  run: string;
}

export interface IndexedChunk extends IndexedDocument, Span {
  digest: string;
}

/** A run that is or may be an ingest, and whose chunks the index lacks. */
export interface UnseenRun {
  id: string;
  /** Follows the id in a sentence, such as "was erased". */
  reason: string;
  /** It is known to be one. */
  isIngest?: boolean;
  wasErased?: boolean;
}

export interface IndexScope {
  /** False for a pack or a lone run, where later ingests cannot be seen. */
  seesLaterIngests: boolean;
  hasIngests: boolean;
  unseen: UnseenRun[];
}

/** Lists may be in any order. */
export interface ChunkIndex {
  /** Every chunk that has one of these digests, in every ingest. */
  chunks(digests: readonly string[]): Promise<IndexedChunk[]>;
  /** Every ingest of the documents that have these names. */
  documents(names: readonly string[]): Promise<IndexedDocument[]>;
  /** The digests of the chunks of the documents that have these names, in any version. */
  digestsOf(names: readonly string[]): Promise<string[]>;
  /** Whether the run is at hand, be it an ingest or not. */
  holds(id: string): Promise<boolean>;
  scope(): Promise<IndexScope>;
}

/** Holds the chunks of the runs that are added to it, in memory. */
export class MemoryIndex implements ChunkIndex {
  readonly #chunks = new Map<string, (Span & { of: IndexedDocument })[]>();
  readonly #documents = new Map<string, IndexedDocument[]>();
  readonly #ids = new Set<string>();
  readonly unseen: UnseenRun[] = [];

  constructor(private readonly seesLaterIngests = false) {}

  async add(id: string, run: StoredRun): Promise<this> {
    this.#ids.add(id);
    const times = timesOf(run);
    let problem = run.problems[0];
    for (const list of problem ? [] : documentLists(run)) {
      try {
        const { document, version, chunks } = await readDocument(run, list);
        const of = { document, version, run: id, ...times };
        appendTo(this.#documents, document, of);
        for (const { digest, start, end } of chunks) appendTo(this.#chunks, digest, { of, start, end });
      } catch (error) {
        // A pack leaves out the lists of the documents that its runs did not use.
        if (!this.seesLaterIngests && isAbsent(error)) continue;
        problem ??= unlessOutage(messageOf(error))(error);
      }
    }
    if (problem)
      this.unseen.push({ id, reason: `cannot be read in full: ${problem}`, isIngest: documentLists(run).length > 0 });
    return this;
  }

  async chunks(digests: readonly string[]): Promise<IndexedChunk[]> {
    return digests.flatMap((digest) =>
      (this.#chunks.get(digest) ?? []).map(({ of, ...span }) => ({ ...of, ...span, digest })),
    );
  }

  async documents(names: readonly string[]): Promise<IndexedDocument[]> {
    return names.flatMap((name) => this.#documents.get(name) ?? []);
  }

  async digestsOf(names: readonly string[]): Promise<string[]> {
    const digests: string[] = [];
    for (const [digest, chunks] of this.#chunks)
      if (chunks.some(({ of }) => names.includes(of.document))) digests.push(digest);
    return digests;
  }

  async holds(id: string): Promise<boolean> {
    return this.#ids.has(id);
  }

  async scope(): Promise<IndexScope> {
    return { seesLaterIngests: this.seesLaterIngests, hasIngests: this.#documents.size > 0, unseen: this.unseen };
  }
}

/** Reads the store's runs, or `only` these, when it is first asked. */
export function storeIndex(store: Store, only?: string[]): ChunkIndex {
  return joinIndexes(async () => {
    const { entries } = await store.ledger.scan();
    const ids = only ?? (await store.ids());
    // A pack's ledger names all the runs of its store.
    const candidates = candidatesOf(new Set(ids), entries, store.isExcerpt ? ids : only);
    return [await indexOfRuns(store, candidates)];
  });
}

/** Reads these runs of a store. */
export async function indexOfRuns(store: Store, candidates: Candidate[]): Promise<ChunkIndex> {
  const index = new MemoryIndex(!store.isExcerpt);
  await mapBounded(candidates, (candidate) =>
    addCandidate(index, store, candidate).catch((error: unknown) => {
      if (codeOf(error) !== "no-identity") throw error;
      index.unseen.push({ id: candidate.id, reason: "is encrypted, and no identity that opens it was given" });
    }),
  );
  return index;
}

async function addCandidate(index: MemoryIndex, store: Store, { id, sealed, erased }: Candidate): Promise<void> {
  const unseen = (reason: string): void => void index.unseen.push({ id, reason });
  if (erased && !erased.ingest) return;
  const kind = erased ? "erased" : await store.run(id).kind();
  if (kind === "erased") return void index.unseen.push({ id, reason: "was erased", wasErased: true });
  if (kind === undefined) return sealed && unseen("is sealed, but is not in the store");
  try {
    const run = await readRun(store.run(id).files);
    if (sealed && run.manifest?.chain_head !== sealed.head)
      return unseen("does not have the head that the ledger seals");
    await index.add(id, run);
  } catch (error) {
    unseen(unlessOutage(`cannot be read: ${messageOf((error as Error).cause ?? error)}`)(error));
  }
}

/** Several indexes as one. `open` is called when it is first asked. */
export function joinIndexes(open: () => Promise<ChunkIndex[]>): ChunkIndex {
  let indexes: Promise<ChunkIndex[]> | undefined;
  async function each<Answer>(ask: (index: ChunkIndex) => Promise<Answer>): Promise<Answer[]> {
    indexes ??= open();
    return Promise.all((await indexes).map(ask));
  }
  return {
    chunks: async (digests) => (await each((index) => index.chunks(digests))).flat(),
    documents: async (names) => (await each((index) => index.documents(names))).flat(),
    digestsOf: async (names) => (await each((index) => index.digestsOf(names))).flat(),
    holds: async (id) => (await each((index) => index.holds(id))).includes(true),
    async scope() {
      const scopes = await each((index) => index.scope());
      return {
        seesLaterIngests: scopes.some((scope) => scope.seesLaterIngests),
        hasIngests: scopes.some((scope) => scope.hasIngests),
        unseen: scopes.flatMap((scope) => scope.unseen),
      };
    },
  };
}
