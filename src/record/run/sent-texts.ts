// What the application has lately passed to stages or sent, in any run. A visitor's text that was here before the visitor
// came is a constant, such as a piece of the system prompt. Adding is a plain copy, since searches are rare.

/** Prompts keep their constants at the start, and now and then at the end. */
const RECENT_BYTES_AT_EACH_END = 32 * 2 ** 10;
const LASTING_BYTES_AT_EACH_END = 4 * 2 ** 10;
const RECENT_LOG_BYTES = 2 * 2 ** 20;
const LASTING_LOG_BYTES = 2 ** 20;

/** How many calls of each stage count as its first, and of how many stages. */
const FIRST_CALLS = 3;
const MAX_STAGES = 1024;

/** How much had been sent at some moment. */
export interface SentMark {
  recent: number;
  lasting: number;
}

/**
 * Of two logs, the older is emptied when the newer is full, so what recurs stays. Busy traffic does that in seconds,
 * so a third keeps for good what each stage's first runs sent: the prompts of a stage that is seldom called.
 */
export class SentTexts {
  #newer = new ByteLog(RECENT_LOG_BYTES);
  #older = new ByteLog(RECENT_LOG_BYTES);
  readonly #lasting = new ByteLog(LASTING_LOG_BYTES);
  readonly #calls = new Map<string, number>();

  /** Counts a call, and says whether it is one of its stage's first. */
  isEarlyCall(stage: string): boolean {
    const calls = this.#calls.get(stage) ?? 0;
    if (calls >= FIRST_CALLS || this.#calls.size >= MAX_STAGES) return false;
    this.#calls.set(stage, calls + 1);
    return true;
  }

  add(bytes: Uint8Array, isLasting: boolean): void {
    if (isLasting) this.#lasting.addEnds(bytes, LASTING_BYTES_AT_EACH_END);
    if (this.#newer.addEnds(bytes, RECENT_BYTES_AT_EACH_END)) return;
    this.#older.restartAt(this.#newer.end);
    [this.#newer, this.#older] = [this.#older, this.#newer];
    this.#newer.addEnds(bytes, RECENT_BYTES_AT_EACH_END);
  }

  mark(): SentMark {
    return { recent: this.#newer.end, lasting: this.#lasting.end };
  }

  hadBefore(text: string, { recent, lasting }: SentMark): boolean {
    return this.#lasting.has(text, lasting) || this.#newer.has(text, recent) || this.#older.has(text, recent);
  }
}

/** Pieces of bytes in fixed memory. Positions count on across restarts. */
class ByteLog {
  readonly #bytes: Buffer;
  #start = 0;
  #length = 0;

  constructor(size: number) {
    this.#bytes = Buffer.allocUnsafeSlow(size);
  }

  get end(): number {
    return this.#start + this.#length;
  }

  restartAt(position: number): void {
    this.#start = position;
    this.#length = 0;
  }

  /** Adds at most `most` bytes of each end. Returns false, and adds nothing, if there is no room. */
  addEnds(bytes: Uint8Array, most: number): boolean {
    if (this.#length + Math.min(bytes.length, 2 * most) + 2 > this.#bytes.length) return false;
    for (const piece of bytes.length <= 2 * most ? [bytes] : [bytes.subarray(0, most), bytes.subarray(-most)]) {
      this.#bytes.set(piece, this.#length);
      this.#length += piece.length;
      // No UTF-8 text holds this byte, so none is found across two pieces.
      this.#bytes[this.#length++] = 0xff;
    }
    return true;
  }

  has(text: string, before: number): boolean {
    return this.#bytes.subarray(0, Math.max(0, Math.min(before - this.#start, this.#length))).includes(text);
  }
}
