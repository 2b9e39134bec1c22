import { type Directory, mapBounded, type Reader, within } from "../files/index.js";
import { ANCHORS_FOLDER, digest, LEDGER_FOLDER, LedgerError, type Statement } from "../format/index.js";
import { memoized } from "../util/index.js";
import {
  type Batch,
  type BatchHead,
  batchNumbers,
  type Leaves,
  listedRuns,
  readBatch,
  readBatchHead,
  writeBatch,
} from "./batch.js";
import { erasureProofs, proofFiles } from "./proofs.js";
import { type LedgerEntry, LedgerScan } from "./scan.js";
import { idsIn, LedgerSearch, lastBookmark, writeBookmark } from "./search.js";

/** A batch whose anchors, if it has any, bound the time of all that was sealed up to it. */
export interface CoveringBatch {
  digest: string;
  folder: Reader;
}

/** The end of the ledger, which is all that adding to it needs. */
interface Tail {
  /** The batches after `bookmark`, or all batches if there is none. */
  batches: Batch[];
  bookmark?: { head: BatchHead; highest: string };
}

/**
 * A store's chain of batches. Each method reads as little as it can, and remembers what it has read. So a `Ledger`
 * serves one task, and may miss batches that others add meanwhile.
 */
export class Ledger {
  readonly #files: Directory;
  readonly #statements = new Map<number, Promise<BatchHead | undefined>>();
  readonly #coveredBy = memoized((number: number) => this.#followLinks(number));
  readonly #erasureProofs = memoized(erasureProofs);
  readonly #runProofs = memoized(async (number: number) => {
    const batch = await this.batch(number);
    return batch && proofFiles(batch);
  });
  readonly #covering = memoized(async ({ digest, folder: path }: BatchHead) => {
    const folder = within(this.#files, path);
    const isAnchored = (await folder.list(""))?.some(({ name }) => name === ANCHORS_FOLDER);
    return { batch: { digest, folder }, isAnchored };
  });
  #search: LedgerSearch;
  #exists: Promise<boolean> | undefined;
  #scan: Promise<LedgerScan> | undefined;
  #tail: Promise<Tail> | undefined;

  /** `files` is the store's folder. */
  constructor(files: Directory) {
    this.#files = files;
    this.#search = new LedgerSearch(files);
  }

  exists(): Promise<boolean> {
    this.#exists ??= this.#files.list(LEDGER_FOLDER).then((entries) => entries !== undefined);
    return this.#exists;
  }

  /** For work on a whole store: a proof must then name one of its batches, even if the whole ledger was deleted. */
  assumeExists(): void {
    this.#exists = Promise.resolve(true);
  }

  /** Reads every batch. What is wrong with them is in the result, and is not thrown. */
  scan(): Promise<LedgerScan> {
    this.#scan ??= this.#scanAll();
    return this.#scan;
  }

  /** Every batch, in order. Throws a `LedgerError` if one is missing or altered. */
  async batches(): Promise<Batch[]> {
    return (await this.#soundScan()).batches;
  }

  /** What the whole ledger says of each run, by id. Throws as `batches` does. */
  async entries(): Promise<ReadonlyMap<string, LedgerEntry>> {
    return (await this.#soundScan()).entries;
  }

  /** Empty if the run is neither sealed nor erased. Any later batch may erase a run, so this reads them all, once. */
  async entry(id: string): Promise<LedgerEntry> {
    return (await this.entries()).get(id) ?? {};
  }

  /** What only the batches `including`, and those after the number `after`, say of each run. */
  async entriesAfter(after: number, including: number[]): Promise<Map<string, LedgerEntry>> {
    const scan = new LedgerScan();
    for (const batch of await this.#batchesAfter(after, including)) scan.index(batch);
    return scan.entries;
  }

  /** The last batch. It reads only from the last bookmark on. */
  async head(): Promise<BatchHead | undefined> {
    const { batches, bookmark } = await this.tail();
    return batches.at(-1) ?? bookmark?.head;
  }

  /** The batches after the last bookmark. If the whole ledger has been read already, it is all of them. */
  tail(): Promise<Tail> {
    this.#tail ??= this.#readTail();
    return this.#tail;
  }

  /** A batch's statement, or `undefined` if there is no such batch yet. */
  async statement(number: number): Promise<BatchHead | undefined> {
    const reading = this.#statements.get(number) ?? readBatchHead(this.#files, number);
    this.#statements.set(number, reading);
    const head = await reading;
    if (head === undefined) this.#statements.delete(number);
    return head;
  }

  /** One batch, checked in itself and not against its neighbours. */
  async batch(number: number): Promise<Batch | undefined> {
    const known = (await (this.#scan ?? this.#tail))?.batches.findLast((batch) => batch.number === number);
    return known ?? this.#readBatch(number);
  }

  /** Whether the ledger seals or erases the run. For a default id, this reads only a few batches. */
  async has(id: string): Promise<boolean> {
    return (await this.#firstBatchOf(id)) !== undefined;
  }

  /** As `has`, and also sees the batches that others have added since, or are adding at this moment. */
  async mayHave(id: string): Promise<boolean> {
    const known = (await this.head())?.number ?? 0;
    if (await this.has(id)) return true;
    for (const number of await batchNumbers(this.#files)) {
      if (number > known && (await listedRuns(this.#files, number)).includes(id)) return true;
    }
    return false;
  }

  /** As `entry(id).sealed`, but reads as little as `has`. `undefined` if no sound batch seals the run. */
  async sealing(id: string): Promise<LedgerEntry["sealed"]> {
    try {
      const number = await this.#firstBatchOf(id);
      const batch = number === undefined ? undefined : await this.batch(number);
      const run = batch?.runs.find((each) => each.id === id);
      return batch && run && { ...run, batch };
    } catch (error) {
      return unlessDamaged(error);
    }
  }

  /** A run's inclusion proof, as a file for `anchors/`. `undefined` if no sound batch seals the run. */
  async prove(id: string): Promise<Uint8Array | undefined> {
    try {
      const number = await this.#firstBatchOf(id);
      return number === undefined ? undefined : (await this.#runProofs(number))?.(id);
    } catch (error) {
      return unlessDamaged(error);
    }
  }

  /** The proof of a run's tombstone, or `undefined` if it has none. */
  async proveErasure(id: string): Promise<Uint8Array | undefined> {
    const { erased } = await this.entry(id);
    return erased && this.#erasureProofs(erased.batch)(id);
  }

  /** Throws a `LedgerError` unless the ledger holds exactly this statement, which a proof gave. */
  async confirm(statement: Statement): Promise<void> {
    const number = Number(statement.number);
    // A sealer may have added the batch while the first read was under way.
    const head = (await this.statement(number)) ?? (await this.statement(number));
    if (head === undefined) {
      throw new LedgerError("batch-missing", `the proof names batch ${number}, which the ledger does not have`);
    }
    if (head.digest !== digest(statement)) {
      throw new LedgerError("batch-altered", `the ledger's batch ${number} is not the one that the proof names`);
    }
  }

  /** A confirmed batch, then each later one that has anchors, as far as the links hold. */
  coveredBy(number: number): Promise<CoveringBatch[]> {
    return this.#coveredBy(number);
  }

  /**
   * Adds a batch after `head()`. If another writer got there first, it catches up and gives `undefined`. So it does if
   * `mayCommit` refuses, which is asked once `mayHave` shows the batch's runs to every process.
   */
  async append(leaves: Leaves, mayCommit?: () => Promise<boolean>): Promise<Batch | undefined> {
    const batch = await writeBatch(this.#files, await this.head(), leaves, mayCommit);
    if (batch === undefined) {
      this.#search = new LedgerSearch(this.#files);
      this.#scan &&= this.#scanAll();
      this.#tail = undefined;
      await this.tail();
      return undefined;
    }
    (await this.tail()).batches.push(batch);
    if (this.#scan) (await this.#scan).follow(batch.number, batch);
    else this.#search.add(batch.number, idsIn(batch));
    return batch;
  }

  /** Marks the last batch as one whose proofs are all written, so that later searches and tails can start there. */
  async bookmark(): Promise<void> {
    const { batches, bookmark } = await this.tail();
    await writeBookmark(this.#files, bookmark?.highest ?? "", batches);
  }

  async #readBatch(number: number): Promise<Batch | undefined> {
    const head = await this.statement(number);
    return head && readBatch(this.#files, head);
  }

  async #batchesAfter(after: number, including: number[] = []): Promise<Batch[]> {
    const later = (await batchNumbers(this.#files)).filter((number) => number > after);
    const batches = await mapBounded([...including, ...later], (number) => this.#readBatch(number));
    return batches.filter((batch) => batch !== undefined);
  }

  async #scanAll(): Promise<LedgerScan> {
    const numbers = await batchNumbers(this.#files);
    const found = await mapBounded(numbers, (number) =>
      this.#readBatch(number).catch((error: unknown) => unlessDamaged(error) ?? (error as LedgerError)),
    );
    const scan = new LedgerScan();
    // A sealer that was killed before its statement leaves a folder, but no batch.
    for (const [at, batch] of found.entries()) if (batch) scan.follow(numbers[at] as number, batch);
    return scan;
  }

  async #soundScan(): Promise<LedgerScan> {
    const scan = await this.scan();
    const [fault] = scan.faults;
    if (fault === undefined) return scan;
    const message = `The ledger cannot be used: ${fault.message}. \`stagewire verify\` on the store lists every fault.`;
    throw new LedgerError(fault.code, message);
  }

  async #readTail(): Promise<Tail> {
    const bookmark = this.#scan ? undefined : await lastBookmark(this.#files);
    const head = bookmark && (await this.statement(bookmark.number));
    if (bookmark && head) {
      const batches = await this.#batchesAfter(head.number);
      const isLinked = batches.every(({ statement }, at) => statement.prev === (batches[at - 1] ?? head).digest);
      if (isLinked) return { batches, bookmark: { head, highest: bookmark.highest } };
    }
    // If a link is broken, this throws an error that names it.
    return { batches: [...(await this.batches())] };
  }

  async #firstBatchOf(id: string): Promise<number | undefined> {
    const scan = await this.#scan;
    if (scan === undefined || scan.faults.length > 0) return this.#search.batchOf(id);
    const { sealed, erased } = scan.entries.get(id) ?? {};
    return (sealed ?? erased)?.batch.number;
  }

  async #followLinks(number: number): Promise<CoveringBatch[]> {
    const covers: CoveringBatch[] = [];
    let head = await this.statement(number);
    while (head !== undefined) {
      const { batch, isAnchored } = await this.#covering(head);
      if (isAnchored || covers.length === 0) covers.push(batch);
      const next = await this.statement(head.number + 1).catch(unlessDamaged);
      head = next?.statement.prev === head.digest ? next : undefined;
    }
    return covers;
  }
}

/** A `catch` handler for work on one run. A damaged batch is reported when the ledger is checked, and not here. */
function unlessDamaged(error: unknown): undefined {
  if (!(error instanceof LedgerError)) throw error;
}
