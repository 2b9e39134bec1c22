import type { Spool } from "../../files/index.js";
import { type Cut, LIMITS } from "../../format/index.js";
import { cutsAt, mask, type Secrets, shift } from "../../redact/index.js";
import { createSha256 } from "../../util/index.js";
import type { HashedContent } from "../chain/run-files.js";
import { overLimit } from "../errors.js";

const BLOCK = 2 ** 20;

export interface SinkOptions {
  openSpool(): Spool;
  /** Absent for bytes whose secrets are cut already. */
  secrets?: Secrets;
  /** Sees the bytes before they reach the disk. False stops them all. */
  admits?: (bytes: Uint8Array) => boolean;
}

/** Takes any number of bytes in flat memory. No secret reaches its spool, even one split between two writes. */
export class ByteSink {
  readonly #options: SinkOptions;
  readonly #hash = createSha256();
  readonly #cuts: Cut[] = [];
  readonly #searched: number | undefined;
  #pending: Uint8Array[] = [];
  #pendingBytes = 0;
  #flushed = 0;
  #spool: Spool | undefined;
  #stopped = false;

  constructor(options: SinkOptions) {
    this.#options = options;
    this.#searched = options.secrets?.generation;
  }

  /** The sink keeps `bytes`, so the caller must not change them. */
  write(bytes: Uint8Array): void {
    if (this.#stopped) return;
    if (this.#flushed + this.#pendingBytes + bytes.length > LIMITS.bodyBytes) {
      throw overLimit(`it is larger than ${LIMITS.bodyBytes} bytes`);
    }
    this.#pending.push(bytes);
    this.#pendingBytes += bytes.length;
    const heldBack = 2 * (this.#options.secrets?.longest ?? 0);
    if (this.#pendingBytes < BLOCK + heldBack) return;
    const block = this.#take(heldBack);
    if (block === undefined) return;
    this.#spool ??= this.#options.openSpool();
    this.#spool.write(block);
  }

  /** `undefined` if `admits` stopped the bytes. */
  finish(brokenOff = false): (HashedContent & { cuts: Cut[] }) | undefined {
    const rest = this.#stopped ? undefined : this.#take(0, brokenOff);
    if (rest === undefined) return undefined;
    const common = { digest: `sha256:${this.#hash.hex()}`, cuts: this.#cuts, searched: this.#searched };
    if (this.#spool === undefined) return { ...common, bytes: rest };
    this.#spool.write(rest);
    return { ...common, spool: this.#spool, length: this.#flushed };
  }

  discard(): void {
    this.#stopped = true;
    this.#pending = [];
    this.#spool?.discard();
  }

  #take(heldBack: number, brokenOff = false): Uint8Array | undefined {
    const raw = Buffer.concat(this.#pending);
    if (this.#options.admits?.(raw) === false) {
      this.discard();
      return undefined;
    }
    // A secret that begins near the end may not be whole yet, so it is left for the next block.
    const spans =
      this.#options.secrets?.find(raw, brokenOff).filter(({ start }) => start < raw.length - heldBack / 2) ?? [];
    for (const cut of cutsAt(shift(spans, this.#flushed))) this.#cuts.push(cut);
    const all = mask(raw, spans);
    const block = all.subarray(0, all.length - heldBack);
    this.#pending = [all.subarray(block.length)];
    this.#pendingBytes = heldBack;
    this.#flushed += block.length;
    this.#hash.update(block);
    return block;
  }
}
