import { ByteBuffer } from "../byte-buffer.js";
import type { FinalBytes, Owner } from "../contract.js";
import { Decoder } from "./decoder.js";
import { PlainBody } from "./plain.js";
import { Sweep, WINDOW_BYTES } from "./sweep.js";

const OPAQUE = "application/octet-stream";

/** A compressed body. It is kept as it came unless a secret shows once it is decoded: then it is kept decoded, and cut. */
export class CodedBody {
  decoded = false;
  #kept: PlainBody;
  #decoder: Decoder;
  #sweep: Sweep;
  /** Not yet decoded, and so not yet fit to keep. */
  readonly #pending = new ByteBuffer();
  /** Of the known secrets, when the first bytes were found clean. */
  #generation?: number;

  constructor(
    private readonly owner: Owner,
    private readonly mediaType: string,
    private readonly codings: readonly string[],
  ) {
    this.#decoder = new Decoder(codings);
    this.#sweep = new Sweep(owner.secrets, mediaType);
    this.#kept = new PlainBody(owner, OPAQUE);
  }

  get corrupt(): boolean {
    return this.#decoder.corrupt;
  }

  append(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += WINDOW_BYTES) {
      this.#pending.append(bytes.subarray(at, at + WINDOW_BYTES));
      if (this.#pending.length >= WINDOW_BYTES) this.#settle();
    }
  }

  learn(): void {
    this.#settle();
  }

  finalize(brokenOff: boolean): FinalBytes {
    this.#settle();
    if (!this.decoded && (brokenOff || this.#generation !== this.owner.secrets.generation)) {
      this.#restartDecoder();
      if (new Sweep(this.owner.secrets, this.mediaType).finds(this.#decoder.decode(this.#kept.pieces()), brokenOff))
        this.keepDecoded();
    }
    this.#decoder.close();
    return this.#kept.finalize(brokenOff);
  }

  discard(): void {
    this.#decoder.close();
    this.#kept.discard();
  }

  #settle(): void {
    const { bytes } = this.#pending;
    if (bytes.length === 0) return;
    if (!this.decoded && this.#sweep.finds(this.#decoder.decode([bytes]))) this.keepDecoded();
    this.#generation ??= this.owner.secrets.generation;
    for (const piece of this.decoded ? this.#decoder.decode([bytes]) : [bytes]) this.#kept.append(piece);
    this.#pending.keepLast(0);
  }

  keepDecoded(): void {
    const compressed = this.#kept;
    this.decoded = true;
    this.#kept = new PlainBody(this.owner, this.mediaType);
    this.#restartDecoder();
    try {
      for (const piece of this.#decoder.decode(compressed.pieces())) this.#kept.append(piece);
    } finally {
      compressed.discard();
    }
  }

  #restartDecoder(): void {
    this.#decoder.close();
    this.#decoder = new Decoder(this.codings);
  }
}
