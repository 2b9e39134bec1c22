import type { Spool } from "../../../files/index.js";
import { LIMITS, type Span } from "../../../format/index.js";
import { cutsAt, findInBody, learnFromBody, mergeSpans } from "../../../redact/index.js";
import { createSha256, type Sha256 } from "../../../util/index.js";
import { ByteBuffer } from "../byte-buffer.js";
import type { FinalBytes, Owner } from "../contract.js";
import { OVERLAP_BYTES, Sweep, WINDOW_BYTES } from "./sweep.js";

const PIECE_BYTES = 2 ** 20;

interface Spilled {
  spool: Spool;
  length: number;
  hash: Sha256;
  /** Of the known secrets, when the first bytes left memory. */
  generation: number;
}

/** A body that can be searched as it stands. It stays in memory up to a window; nothing leaves before it is cut. */
export class PlainBody {
  readonly #memory = new ByteBuffer();
  #spilled?: Spilled;
  #cuts: Span[] = [];
  #partial?: string;

  constructor(
    private readonly owner: Owner,
    private readonly mediaType: string,
  ) {}

  append(bytes: Uint8Array): void {
    const room = LIMITS.bodyBytes - this.#memory.length - (this.#spilled?.length ?? 0);
    if (bytes.length > room) this.#partial = `only the first ${LIMITS.bodyBytes} bytes of a body are kept`;
    for (let rest = bytes.length > room ? bytes.subarray(0, room) : bytes; ; ) {
      const fits = WINDOW_BYTES - this.#memory.length;
      if (rest.length <= fits) {
        this.#memory.append(rest);
        return;
      }
      this.#memory.append(rest.subarray(0, fits));
      rest = rest.subarray(fits);
      // A secret that begins near the end may not be whole yet, so it is left for the next window.
      this.#cutMemory(false, WINDOW_BYTES - OVERLAP_BYTES / 2);
      this.#spill(OVERLAP_BYTES);
    }
  }

  learn(): void {
    learnFromBody(this.owner.secrets, this.#memory.bytes, this.mediaType);
  }

  /** All that is held, in order. A piece is valid until the next is asked for. */
  *pieces(): Generator<Uint8Array> {
    const buffer = Buffer.allocUnsafe(this.#spilled ? PIECE_BYTES : 0);
    for (let at = 0; this.#spilled && at < this.#spilled.length; ) {
      const count = this.#spilled.spool.read(buffer, at);
      if (count === 0) throw new Error("the spool is shorter than what was written to it");
      yield buffer.subarray(0, count);
      at += count;
    }
    yield this.#memory.bytes;
  }

  finalize(brokenOff: boolean): FinalBytes {
    this.#cutMemory(brokenOff);
    const learnedSince = this.#spilled && this.#spilled.generation !== this.owner.secrets.generation;
    if (learnedSince && new Sweep(this.owner.secrets, this.mediaType).finds(this.pieces())) this.#rewrite();
    const facts = { cuts: cutsAt(mergeSpans(this.#cuts)), partial: this.#partial };
    if (!this.#spilled) return { bytes: this.#memory.bytes, ...facts };
    const { spool, length, hash } = this.#spill(0);
    return { spool, length, digest: `sha256:${hash.hex()}`, ...facts };
  }

  discard(): void {
    this.#spilled?.spool.discard();
    this.#spilled = undefined;
  }

  #cutMemory(brokenOff = false, before = Number.POSITIVE_INFINITY): void {
    const { bytes } = this.#memory;
    const offset = this.#spilled?.length ?? 0;
    for (const { start, end } of findInBody(this.owner.secrets, bytes, this.mediaType, brokenOff)) {
      if (start >= before) break;
      bytes.fill("*", start, end);
      this.#cuts.push({ start: offset + start, end: offset + end });
    }
  }

  #spill(holdBack: number): Spilled {
    const { generation } = this.owner.secrets;
    this.#spilled ??= { spool: this.owner.openSpool(), length: 0, hash: createSha256(), generation };
    const leaving = this.#memory.bytes.subarray(0, this.#memory.length - holdBack);
    this.#spilled.spool.write(leaving);
    this.#spilled.hash.update(leaving);
    this.#spilled.length += leaving.length;
    this.#memory.keepLast(holdBack);
    return this.#spilled;
  }

  /** The spool holds a secret that was not known when it was written, so it is replaced. */
  #rewrite(): void {
    const copy = new PlainBody(this.owner, this.mediaType);
    try {
      for (const piece of this.pieces()) copy.append(piece);
      copy.#cutMemory();
    } finally {
      this.discard();
      this.#spilled = copy.#spilled;
    }
    this.#cuts = this.#cuts.concat(copy.#cuts);
    this.#memory.keepLast(0);
    this.#memory.append(copy.#memory.bytes);
  }
}
