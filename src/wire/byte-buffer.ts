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
    this.#makeRoom(bytes.length);
    this.#space.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** For a few bytes, a loop costs less than a view of them. */
  appendFew(bytes: Uint8Array, start: number, end: number): void {
    this.#makeRoom(end - start);
    for (let at = start; at < end; at++) this.#space[this.length++] = bytes[at] as number;
  }

  keepLast(count: number): void {
    if (count >= this.length) return;
    this.#space.copyWithin(0, this.length - count, this.length);
    this.length = count;
  }

  #makeRoom(count: number): void {
    if (this.length + count <= this.#space.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.length + count, 2 * this.#space.length, 256));
    if (this.length > 0) larger.set(this.bytes);
    this.#space = larger;
  }
}
