// What the application has lately passed to stages or sent, in any run. A visitor's text that is here already did not
// start with that visitor: it is a constant, such as a piece of the system prompt. Only hashes are kept, in fixed memory.

/** The shortest text that can be looked up, in bytes. */
export const GRAM_BYTES = 20;
/** Prompts keep their constants at the start, and now and then at the end. */
const LEARNED_BYTES_AT_EACH_END = 32 * 2 ** 10;
const WORD_BITS = 18;
/** Fills a filter to 6%, at which about one new gram in 200 passes for a known one. */
const GRAMS_PER_FILTER = 2 ** 18;
const BASE = 0x01000193;
const OUTGOING_FACTOR = Array.from({ length: GRAM_BYTES }).reduce<number>((power) => Math.imul(power, BASE), 1);

/** Two Bloom filters of every run of 20 bytes. When the newer is full the older is emptied, so what recurs stays. */
export class SentTexts {
  #newer = new Int32Array(2 ** WORD_BITS);
  #older = new Int32Array(2 ** WORD_BITS);
  #grams = 0;

  add(bytes: Uint8Array): void {
    if (this.#grams > GRAMS_PER_FILTER) {
      [this.#newer, this.#older] = [this.#older.fill(0), this.#newer];
      this.#grams = 0;
    }
    if (bytes.length <= 2 * LEARNED_BYTES_AT_EACH_END) this.#mark(bytes);
    else {
      this.#mark(bytes.subarray(0, LEARNED_BYTES_AT_EACH_END));
      this.#mark(bytes.subarray(-LEARNED_BYTES_AT_EACH_END));
    }
  }

  has(bytes: Uint8Array): boolean {
    for (let at = 0, hash = 0; at < bytes.length; at++) {
      hash = roll(hash, bytes, at);
      if (at < GRAM_BYTES - 1) continue;
      const [word, bits] = [wordOf(hash), bitsOf(hash)];
      if ((((this.#newer[word] as number) | (this.#older[word] as number)) & bits) !== bits) return false;
    }
    return true;
  }

  #mark(bytes: Uint8Array): void {
    const filter = this.#newer;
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
