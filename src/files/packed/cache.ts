// A run is read in many small steps, and its archive should be unpacked once for all of them.
import { Semaphore } from "../pool.js";
import type { Archive } from "./reader.js";

const MOST_RUNS = 64;
const MOST_BYTES = 96 * 2 ** 20;
/** Bounds the memory that archives take while they are being unpacked. */
const OPENED_AT_ONCE = 4;

interface Held {
  opening: Promise<Archive | undefined>;
  weight: number;
}

/** A least-recently-used cache of archives, by run id. It also remembers that a run has none, or a damaged one. */
export class ArchiveCache {
  readonly #held = new Map<string, Held>();
  readonly unpacking = new Semaphore(OPENED_AT_ONCE);

  get(id: string, open: () => Promise<Archive | undefined>): Promise<Archive | undefined> {
    const held = this.#held.get(id) ?? this.#hold(open());
    this.#held.delete(id);
    this.#held.set(id, held);
    if (this.#held.size > MOST_RUNS) this.forget(this.#held.keys().next().value as string);
    return held.opening;
  }

  forget(id: string): void {
    this.#held.delete(id);
  }

  #hold(opening: Held["opening"]): Held {
    const held = { opening, weight: 0 };
    opening.then(
      (archive) => this.#makeRoom(held, archive?.weight ?? 0),
      () => {},
    );
    return held;
  }

  #makeRoom(newcomer: Held, weight: number): void {
    let total = weight;
    for (const [id, other] of [...this.#held].reverse()) {
      total += other.weight;
      if (total > MOST_BYTES && other.weight > 0) this.forget(id);
    }
    newcomer.weight = weight;
  }
}
