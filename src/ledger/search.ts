// Finds a run in the ledger without reading every batch. Default ids are ULIDs, which rise with time. So `seal` leaves
// a bookmark in its last batch, holding the highest such id so far, and a binary search of the bookmarks skips the
// batches that are too old. A wrong bookmark can hide a run's batch, but cannot forge a proof.

import { type Directory, type Reader, unlessReadError } from "../files/index.js";
import { batchFolder, digestBytes, LEDGER_LIMITS, listFile } from "../format/index.js";
import { fromUtf8, memoized, toUtf8 } from "../util/index.js";
import { type Batch, batchNumbers, type Leaves, readBatch, readBatchHead } from "./batch.js";

const BOOKMARK_FILE = "HIGHEST_ID";
const ULID = /^[0-7][0-9A-HJKMNP-TV-Z]{25}$/;

/** Bookmarks the last of `batches`. `earlier` is the highest id of the batches before them. */
export async function writeBookmark(store: Directory, earlier: string, batches: readonly Batch[]): Promise<void> {
  const last = batches.at(-1);
  if (last === undefined || (await readBookmark(store, last.number)) !== undefined) return;
  const highest = batches.flatMap(idsIn).reduce((best, id) => (id > best && ULID.test(id) ? id : best), earlier);
  await store.create(`${last.folder}/${BOOKMARK_FILE}`, toUtf8(highest));
}

/** The last batch with a bookmark, which `seal` leaves once the batch has its proofs. */
export async function lastBookmark(store: Reader): Promise<{ number: number; highest: string } | undefined> {
  for (const number of (await batchNumbers(store)).reverse()) {
    const highest = await readBookmark(store, number);
    if (highest !== undefined) return { number, highest };
  }
  return undefined;
}

/** `undefined` if the batch has no bookmark, and "" if no id up to it is a ULID. */
async function readBookmark(store: Reader, number: number): Promise<string | undefined> {
  const bytes = await store.read(`${batchFolder(number)}/${BOOKMARK_FILE}`, 26).catch(unlessReadError);
  if (bytes === undefined) return undefined;
  const id = String.fromCharCode(...bytes);
  return id === "" || ULID.test(id) ? id : undefined;
}

export function idsIn({ runs, tombstones }: Leaves): string[] {
  return runs.map(({ id }) => id).concat(tombstones.map(({ erased }) => erased));
}

/** Searches the batches that existed at the first look-up, and reads each list at most once. */
export class LedgerSearch {
  readonly #store: Reader;
  readonly #batchOf = new Map<string, number>();
  readonly #scanOnce = memoized((number: number) => this.#scan(number));
  readonly #bookmarkOf = memoized((number: number) => readBookmark(this.#store, number));
  #numbers: Promise<number[]> | undefined;

  constructor(store: Reader) {
    this.#store = store;
  }

  /** The first batch that seals or erases the run. Throws a `LedgerError` if one that might is damaged. */
  async batchOf(id: string): Promise<number | undefined> {
    if (this.#batchOf.has(id)) return this.#batchOf.get(id);
    this.#numbers ??= batchNumbers(this.#store);
    const numbers = await this.#numbers;
    for (let at = ULID.test(id) ? await this.#firstThatMayHold(id, numbers) : 0; at < numbers.length; at++) {
      await this.#scanOnce(numbers[at] as number);
      if (this.#batchOf.has(id)) break;
    }
    return this.#batchOf.get(id);
  }

  /** Binary search. */
  async #firstThatMayHold(id: string, numbers: number[]): Promise<number> {
    let [low, high] = [0, numbers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const { at, highest } = await this.#bookmarkFrom(middle, high, numbers);
      if (highest !== undefined && highest < id) low = at + 1;
      else high = middle;
    }
    return low;
  }

  /** The first bookmark in the range. Batches written by `erase`, or by release 0.1.0, have none. */
  async #bookmarkFrom(start: number, end: number, numbers: number[]): Promise<{ at: number; highest?: string }> {
    for (let at = start; at < end; at++) {
      const highest = await this.#bookmarkOf(numbers[at] as number);
      if (highest !== undefined) return { at, highest };
    }
    return { at: end };
  }

  async #scan(number: number): Promise<void> {
    this.add(number, await idsAt(this.#store, number));
  }

  /** Notes the runs of a batch, such as one that was appended after the first look-up. */
  add(number: number, ids: string[]): void {
    for (const id of ids) this.#batchOf.set(id, Math.min(number, this.#batchOf.get(id) ?? number));
  }
}

/** A list that has its statement's digest is not checked further, which would take twenty times as long. */
async function idsAt(store: Reader, number: number): Promise<string[]> {
  const head = await readBatchHead(store, number);
  if (head === undefined) return [];
  try {
    const list = await store.read(listFile(head.statement), LEDGER_LIMITS.listBytes);
    if (digestBytes(list) === head.statement.list) return idsIn(JSON.parse(fromUtf8(list)));
  } catch {
    // `readBatch` throws an error that names the fault.
  }
  return idsIn(await readBatch(store, head));
}
