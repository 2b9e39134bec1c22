const MAX_HELD_BYTES = 2 ** 20;

/** The start of a body, kept in memory in case its request turns out to need a run. */
export class HeldBody {
  #buffer: Buffer | undefined;
  #length = 0;
  /** Why it was let go. */
  lost: string | undefined;

  /** Copies the bytes into one buffer, since their owner may change them, and many small ones would cost more. */
  add(bytes: Uint8Array | undefined): void {
    if (!bytes?.length || this.lost) return;
    const length = this.#length + bytes.length;
    if (length > MAX_HELD_BYTES) return void this.lose("more than 1 MiB of it passed before the request's first call");
    if (!this.#buffer || length > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(Math.min(Math.max(length, 2 * this.#length), MAX_HELD_BYTES));
      this.#buffer?.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }
    this.#buffer.set(bytes, this.#length);
    this.#length = length;
  }

  lose(reason: string): void {
    this.lost ??= reason;
    this.#buffer = undefined;
  }

  take(): Uint8Array | undefined {
    const bytes = this.#buffer?.subarray(0, this.#length);
    this.#buffer = undefined;
    return bytes;
  }
}
