// What the application has passed to stages or sent, in any run. A visitor's text that is here already did not
// start with that visitor: it is a constant, such as a piece of the system prompt. Only hashes are kept, in fixed memory.

/** The shortest text that can be looked up, in bytes. */
export const GRAM_BYTES = 20;
/** Prompts keep their constants at the start, and now and then at the end. */
const LEARNED_BYTES_AT_EACH_END = 32 * 2 ** 10;
const LASTING_BYTES_AT_EACH_END = 4 * 2 ** 10;
const WORD_BITS = 18;
/** Fills a filter to 6%, at which about one new gram in 200 passes for a known one. */
const GRAMS_PER_FILTER = 2 ** 18;
const BASE = 0x01000193;
const OUTGOING_FACTOR = Array.from({ length: GRAM_BYTES }).reduce<number>((power) => Math.imul(power, BASE), 1);

/** How many calls of each stage count as its first, and of how many stages. */
const FIRST_CALLS = 3;
const MAX_STAGES = 1024;

/**
 * Of two filters, the older is emptied when the newer is full, so what recurs stays. Busy traffic does that in seconds,
 * so a third keeps for good what each stage's first runs sent: the prompts of a stage that is seldom called.
 */
export class SentTexts {
  #newer = new GramFilter();
  #older = new GramFilter();
  readonly #lasting = new GramFilter();
  readonly #calls = new Map<string, number>();

  /** Counts a call, and says whether it is one of its stage's first. */
  isEarlyCall(stage: string): boolean {
    const calls = this.#calls.get(stage) ?? 0;
    if (calls >= FIRST_CALLS || this.#calls.size >= MAX_STAGES) return false;
    this.#calls.set(stage, calls + 1);
    return true;
  }

  add(bytes: Uint8Array, isLasting: boolean): void {
    if (this.#newer.isFull) [this.#newer, this.#older] = [this.#older.clear(), this.#newer];
    this.#newer.addEnds(bytes, LEARNED_BYTES_AT_EACH_END);
    if (isLasting && !this.#lasting.isFull) this.#lasting.addEnds(bytes, LASTING_BYTES_AT_EACH_END);
  }

  has(bytes: Uint8Array): boolean {
    for (let at = 0, hash = 0; at < bytes.length; at++) {
      hash = roll(hash, bytes, at);
      if (at >= GRAM_BYTES - 1 && !(this.#newer.has(hash) || this.#older.has(hash) || this.#lasting.has(hash)))
        return false;
    }
    return true;
  }
}

/** A Bloom filter of every run of 20 bytes. */
class GramFilter {
  readonly #words = new Int32Array(2 ** WORD_BITS);
  #grams = 0;

  get isFull(): boolean {
    return this.#grams > GRAMS_PER_FILTER;
  }

  clear(): this {
    this.#words.fill(0);
    this.#grams = 0;
    return this;
  }

  has(hash: number): boolean {
    return (~(this.#words[wordOf(hash)] as number) & bitsOf(hash)) === 0;
  }

  addEnds(bytes: Uint8Array, length: number): void {
    if (bytes.length <= 2 * length) this.#add(bytes);
    else {
      this.#add(bytes.subarray(0, length));
      this.#add(bytes.subarray(-length));
    }
  }

  #add(bytes: Uint8Array): void {
    const filter = this.#words;
    let added = 0;
    for (let at = 0, hash = 0; at < bytes.length; at++) {
      hash = roll(hash, bytes, at);
      if (at < GRAM_BYTES - 1) continue;
      const word = wordOf(hash);
      const before = filter[word] as number;
      const after = before | bitsOf(hash);
      filter[word] = after;
      added += Number(after !== before);
    }
    this.#grams += added;
  }
}

/** The Rabin-Karp hash of the gram that ends at `at`, from that of the gram before. */
function roll(hash: number, bytes: Uint8Array, at: number): number {
  const outgoing = at < GRAM_BYTES ? 0 : Math.imul(bytes[at - GRAM_BYTES] as number, OUTGOING_FACTOR);
  return (Math.imul(hash, BASE) + (bytes[at] as number) - outgoing) | 0;
}

function wordOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> (32 - WORD_BITS);
}

function bitsOf(hash: number): number {
  const mixed = Math.imul(hash, 0x85ebca6b);
  return (1 << (mixed >>> 27)) | (1 << (mixed >>> 22));
}
