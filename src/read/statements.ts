// What checking one run needs of the ledger: the statements, and never the long lists.

import { type Reader, within } from "../files/index.js";
import { ANCHORS_FOLDER, digest, LEDGER_FOLDER, LedgerError, type Statement } from "../format/index.js";
import { type BatchHead, readBatchHead } from "./ledger.js";

/** A batch whose anchors, if it has any, bound the time of all that was sealed up to it. */
export interface CoveringBatch {
  digest: string;
  folder: Reader;
}

interface Seen {
  head: BatchHead;
  covering: CoveringBatch;
  anchored: boolean;
}

class Statements {
  readonly #store: Reader;
  readonly #seen = new Map<number, Promise<Seen | undefined>>();
  readonly #covers = new Map<number, Promise<CoveringBatch[]>>();
  #present: Promise<boolean> | undefined;

  constructor(store: Reader, present?: true) {
    this.#store = store;
    if (present) this.#present = Promise.resolve(true);
  }

  /** Whether there is a ledger to compare a proof with. */
  present(): Promise<boolean> {
    this.#present ??= this.#store.list(LEDGER_FOLDER).then((entries) => entries !== undefined);
    return this.#present;
  }

  /** Throws unless the ledger holds this very statement. */
  async confirm(statement: Statement): Promise<void> {
    const number = Number(statement.number);
    // A sealer may have added the batch since we last looked.
    if ((await this.#at(number)) === undefined) this.#seen.delete(number);
    const seen = await this.#at(number);
    if (seen === undefined) {
      throw new LedgerError("batch-missing", `the proof names batch ${number}, which the ledger does not have`);
    }
    if (seen.head.digest !== digest(statement)) {
      throw new LedgerError("batch-altered", `the ledger's batch ${number} is not the one that the proof names`);
    }
  }

  /** A confirmed batch, then each later one that has anchors, as far as the links hold. */
  coveredBy(number: number): Promise<CoveringBatch[]> {
    const covers = this.#covers.get(number) ?? this.#follow(number);
    this.#covers.set(number, covers);
    return covers;
  }

  async #follow(number: number): Promise<CoveringBatch[]> {
    const covers: CoveringBatch[] = [];
    let last = await this.#at(number);
    while (last !== undefined) {
      if (last.anchored || covers.length === 0) covers.push(last.covering);
      const next = await this.#at(last.head.number + 1).catch(endOfLinks);
      last = next?.head.statement.prev === last.head.digest ? next : undefined;
    }
    return covers;
  }

  #at(number: number): Promise<Seen | undefined> {
    const seen = this.#seen.get(number) ?? this.#read(number);
    this.#seen.set(number, seen);
    return seen;
  }

  async #read(number: number): Promise<Seen | undefined> {
    const head = await readBatchHead(this.#store, number);
    if (head === undefined) return undefined;
    const folder = within(this.#store, head.folder);
    const anchored = ((await folder.list("")) ?? []).some(({ name }) => name === ANCHORS_FOLDER);
    return { head, covering: { digest: head.digest, folder }, anchored };
  }
}

// A later batch that is broken bounds nothing, and is no fault of this run.
function endOfLinks(error: unknown): undefined {
  if (error instanceof LedgerError) return undefined;
  throw error;
}

const shared = new WeakMap<Reader, Statements>();

/**
 * A reader of `store` for one pass over many runs, which reads each statement once. It also holds that the store
 * has a ledger: a proof that names a batch which is not there fails, even if the whole ledger is gone.
 */
export function withLedger(store: Reader): Reader {
  const reader = within(store, "");
  shared.set(reader, new Statements(store, true));
  return reader;
}

/** `undefined` where a run stands alone, or in a folder that has no ledger. */
export async function statementsOf(store: Reader | undefined): Promise<Statements | undefined> {
  const statements = store && (shared.get(store) ?? new Statements(store));
  return (await statements?.present()) ? statements : undefined;
}
