// Stores a stream of bytes with its secrets cut: an HTTP body, or a stream that a stage takes or returns.
import type { Spool } from "../files/index.js";
import { type Cut, LIMITS, type Span } from "../format/index.js";
import { createSha256, type Sha256 } from "../util/index.js";
import { BodySearch, findInBody, findInWholeBody, learnFromBody } from "./body.js";
import type { Secrets } from "./secrets.js";
import { cutsAt, latin1, mergeSpans } from "./spans.js";
import { readWindows, SlidingWindow } from "./windows.js";

/** Bytes with their secrets cut, in memory or in a spool. */
export type RedactedBytes = ({ bytes: Uint8Array } | { spool: Spool; length: number; digest: string }) & {
  cuts: Cut[];
  /** Why these are not all of the bytes. */
  partial?: string;
};

export interface RedactorOptions {
  openSpool(): Spool;
  /** Absent for bytes whose secrets are cut already. */
  secrets?: Secrets;
  mediaType?: string;
  /** Sees each window before it is cut. If it returns false, all the bytes are discarded. */
  admits?: (bytes: Uint8Array) => boolean;
  /** Whether `finish` searches the spool again for the secrets that were learned after it was written. */
  cutsLateSecrets?: boolean;
}

/** Holds one window in memory and the rest in a spool. Nothing reaches the spool before it is cut. */
export class Redactor {
  isDiscarded = false;
  readonly #options: RedactorOptions;
  #window: SlidingWindow;
  /** `generation` is that of the secrets when the first bytes left memory. */
  #spilled?: { spool: Spool; hash: Sha256; generation?: number };
  #cuts: Span[] = [];
  #partial?: string;
  /** Where the last window ended, if a secret ran up to there. */
  #cutGoesOnAt?: number;

  constructor(options: RedactorOptions, window = new SlidingWindow()) {
    this.#options = options;
    this.#window = window;
  }

  get length(): number {
    return this.#window.offset + this.#window.bytes.length;
  }

  append(bytes: Uint8Array): void {
    if (this.isDiscarded) return;
    const room = LIMITS.bodyBytes - this.length;
    if (bytes.length > room) this.#partial = `only the first ${LIMITS.bodyBytes} bytes of a body are kept`;
    for (const full of this.#window.push(bytes.length > room ? bytes.subarray(0, room) : bytes)) {
      const { overlap } = this.#window;
      // A secret that begins near the end may not be whole yet, so it is left for the next window.
      this.#cutWindow(false, full.length - overlap / 2);
      if (this.isDiscarded) return;
      this.#spill(full.subarray(0, full.length - overlap));
    }
  }

  /** Learns the secrets of the bytes in memory, and cuts nothing yet. */
  learn(): void {
    const { secrets, mediaType = "" } = this.#options;
    if (secrets) learnFromBody(secrets, this.#window.bytes, mediaType);
  }

  /** All the bytes so far, in order. A chunk is valid until the next is asked for. */
  *chunks(): Generator<Uint8Array> {
    if (this.#spilled) yield* readWindows(this.#spilled.spool, this.#window.offset, 2 ** 20, 0);
    yield this.#window.bytes;
  }

  /** For bytes that have ended: cuts them and frees their memory. `finish` then gives a spool. */
  moveToSpool(brokenOff: boolean): void {
    this.#cutWindow(brokenOff);
    if (this.isDiscarded) return;
    this.#spill(this.#window.bytes);
    this.#window.empty();
  }

  /** `brokenOff`: the stream stopped short, so it may end inside a secret. */
  finish(brokenOff: boolean): RedactedBytes {
    this.#cutWindow(brokenOff);
    if (this.#options.cutsLateSecrets && this.#spoolHoldsSecret()) this.#rewrite();
    const facts = { cuts: cutsAt(mergeSpans(this.#cuts)), partial: this.#partial };
    if (!this.#spilled) return { bytes: this.#window.bytes, ...facts };
    const { spool, hash } = this.#spilled;
    if (this.#window.bytes.length > 0) this.#spill(this.#window.bytes);
    return { spool, length: this.length, digest: `sha256:${hash.hex()}`, ...facts };
  }

  discard(): void {
    const spool = this.#spilled?.spool;
    this.isDiscarded = true;
    this.#window = new SlidingWindow();
    this.#spilled = undefined;
    spool?.discard();
  }

  /** Overwrites the secrets that begin before `limit`. */
  #cutWindow(brokenOff: boolean, limit = Number.POSITIVE_INFINITY): void {
    if (this.isDiscarded) return;
    const { secrets, mediaType = "", admits } = this.#options;
    const { bytes, offset } = this.#window;
    if (admits?.(bytes) === false) this.discard();
    if (this.isDiscarded || secrets === undefined) return;
    const rest = this.#cutGoesOnAt === undefined ? [] : [restOfValue(bytes, this.#cutGoesOnAt - offset)];
    this.#cutGoesOnAt = undefined;
    const isWhole = offset === 0 && !brokenOff && !Number.isFinite(limit);
    const found = isWhole
      ? findInWholeBody(secrets, bytes, mediaType)
      : findInBody(secrets, bytes, mediaType, brokenOff);
    for (const { start, end } of [...rest, ...found]) {
      if (start >= limit) break;
      if (end === bytes.length && Number.isFinite(limit)) this.#cutGoesOnAt = offset + end;
      bytes.fill("*", start, end);
      this.#cuts.push({ start: offset + start, end: offset + end });
    }
  }

  #spill(bytes: Uint8Array): void {
    const generation = this.#options.secrets?.generation;
    this.#spilled ??= { spool: this.#options.openSpool(), hash: createSha256(), generation };
    this.#spilled.spool.write(bytes);
    this.#spilled.hash.update(bytes);
  }

  #spoolHoldsSecret(): boolean {
    const { secrets, mediaType = "" } = this.#options;
    if (!secrets || !this.#spilled || this.#spilled.generation === secrets.generation) return false;
    return new BodySearch(secrets, mediaType).finds(this.chunks());
  }

  /** Cuts all the bytes again, into a new spool. */
  #rewrite(): void {
    const copy = new Redactor(this.#options);
    const old = this.#spilled;
    try {
      for (const chunk of this.chunks()) copy.append(chunk);
      copy.#cutWindow(false);
    } finally {
      this.#spilled = copy.#spilled;
      old?.spool.discard();
    }
    this.#window = copy.#window;
    this.#cuts = this.#cuts.concat(copy.#cuts);
  }
}

/** A value that is longer than the windows' overlap has left its name behind, so it is cut up to its closing quote. */
function restOfValue(bytes: Buffer, start: number): Span {
  const length = latin1(bytes.subarray(start)).search(/\\*["']|[\r\n]/);
  return { start: start - 1, end: length < 0 ? bytes.length : start + length };
}
