// An agent sends its whole history on each turn, so its bytes begin as the last turn's did. Comparing them is far
// cheaper than hashing or searching them again.
import { asBuffer } from "./spans.js";

/** Other long values, such as a tool's results, come between two turns. */
const MOST_KEPT = 3;
const MOST_BYTES = 4 * 2 ** 20;
const PRECISION_BYTES = 1024;

/** The last few byte strings of one run, each with a note of the work that was done on it. */
export class RecentBytes<Note> {
  readonly #kept: { bytes: Buffer; note: Note }[] = [];

  /** `bytes` is not copied, so it must never change. */
  add(bytes: Uint8Array, note: Note): void {
    if (bytes.length <= MOST_BYTES && this.#kept.unshift({ bytes: asBuffer(bytes), note }) > MOST_KEPT)
      this.#kept.pop();
  }

  /** Removes the newest string that begins as `bytes` does. The two are equal in at least their first `shared` bytes. */
  take(bytes: Uint8Array): { shared: number; note: Note } | undefined {
    for (const [index, { bytes: earlier, note }] of this.#kept.entries()) {
      const shared = sharedStart(earlier, bytes);
      if (shared === 0) continue;
      this.#kept.splice(index, 1);
      return { shared, note };
    }
    return undefined;
  }

  clear(): void {
    this.#kept.length = 0;
  }
}

/** Binary search. Each comparison starts where the bytes are known to be equal, and stops at a difference. */
function sharedStart(a: Buffer, b: Uint8Array): number {
  let shared = 0;
  for (let most = Math.min(a.length, b.length); most - shared > PRECISION_BYTES; ) {
    const middle = (shared + most) >> 1;
    if (a.compare(b, shared, middle, shared, middle) === 0) shared = middle;
    else most = middle;
  }
  return shared;
}
