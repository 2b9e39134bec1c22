import { findInBody, type Secrets } from "../../../redact/index.js";
import { ByteBuffer } from "../byte-buffer.js";

/** A body is searched, and leaves memory, in windows of this size. */
export const WINDOW_BYTES = 4 * 2 ** 20;
/** Windows overlap by enough for the longest secret, or for a key that is spelled out over hundreds of events. */
export const OVERLAP_BYTES = 256 * 2 ** 10;

/** Searches a body of any size, piece by piece, in flat memory. */
export class Sweep {
  readonly #window = new ByteBuffer();

  constructor(
    private readonly secrets: Secrets,
    private readonly mediaType: string,
  ) {}

  /** Whether there is a secret in these pieces, or across them and the ones before. */
  finds(pieces: Iterable<Uint8Array>, brokenOff = false): boolean {
    for (const piece of pieces) {
      this.#window.append(piece);
      if (this.#window.length >= WINDOW_BYTES && this.#search(false)) return true;
    }
    return this.#search(brokenOff);
  }

  #search(brokenOff: boolean): boolean {
    const found = findInBody(this.secrets, this.#window.bytes, this.mediaType, brokenOff).length > 0;
    this.#window.keepLast(OVERLAP_BYTES);
    return found;
  }
}
