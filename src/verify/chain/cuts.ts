import type { Cut } from "../../format/index.js";

const STAR = 42;

/** Checks, piece by piece, that every cut holds only `*`. A cut inside encoded data has no offsets, and is skipped. */
export class CutCheck {
  /** The cuts still to check, in reverse order, so that the next one can be popped. */
  private readonly left: { start: number; end: number }[];
  private offset = 0;
  private seen = 0;
  private found: string | undefined;

  constructor(cuts: readonly Cut[]) {
    const placed = cuts.filter(({ start, end }) => start !== undefined || end !== undefined);
    this.left = placed.map(({ start, end }) => ({ start: Number(start), end: Number(end) }));
    this.left.sort((a, b) => b.start - a.start);
    if (this.left.some(({ start, end }) => !(start <= end))) this.found = "a cut lacks a start, or an end after it";
  }

  add(piece: Uint8Array): this {
    const limit = this.offset + piece.length;
    for (let cut = this.left.at(-1); cut && !this.found; cut = this.left.at(-1)) {
      for (this.seen = Math.max(this.seen, cut.start); this.seen < Math.min(cut.end, limit); this.seen++) {
        if (piece[this.seen - this.offset] === STAR) continue;
        this.found ??= `the cut ${cut.start}..${cut.end} still holds something other than *`;
      }
      if (cut.end > limit) break;
      this.left.pop();
    }
    this.offset = limit;
    return this;
  }

  /** What is wrong, once all the bytes have been added. */
  get problem(): string | undefined {
    const cut = this.left.at(-1);
    return this.found ?? (cut && `the cut ${cut.start}..${cut.end} does not lie in its bytes`);
  }
}
