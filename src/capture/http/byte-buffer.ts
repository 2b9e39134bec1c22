const EMPTY = Buffer.alloc(0);

/** A growing copy of bytes. A copy, since the application may change or transfer the buffers that it shares with us. */
export class ByteBuffer {
  length = 0;
  #space: Buffer = EMPTY;

  /** Valid until the next change. */
  get bytes(): Buffer {
    return this.#space.subarray(0, this.length);
  }

  append(bytes: Uint8Array): void {
    if (this.length + bytes.length > this.#space.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.length + bytes.length, 2 * this.#space.length, 256));
      larger.set(this.bytes);
      this.#space = larger;
    }
    this.#space.set(bytes, this.length);
    this.length += bytes.length;
  }

  keepLast(count: number): void {
    if (count >= this.length) return;
    this.#space.copyWithin(0, this.length - count, this.length);
    this.length = count;
  }
}
