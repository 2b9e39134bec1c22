// Bytes of any length are searched in flat memory, one window at a time. Each window begins with the end of the one
// before it, so a match that is no longer than this overlap lies whole in some window.
import type { Span } from "../format/index.js";

export const WINDOW_BYTES = 4 * 2 ** 20;
/** Enough for the longest spelling of a secret, or for a key that a model streams over hundreds of events. */
export const OVERLAP_BYTES = 256 * 2 ** 10;

const EMPTY = Buffer.alloc(0);

/** The window over bytes that arrive in chunks. It copies them, since the application may reuse its buffers. */
export class SlidingWindow {
  /** How many bytes came before the window. */
  offset = 0;
  #length = 0;
  #space = EMPTY;

  constructor(
    readonly size = WINDOW_BYTES,
    public overlap = OVERLAP_BYTES,
  ) {}

  /** What the window holds now. Valid until the next `push` or `slide`. */
  get bytes(): Buffer {
    return this.#space.subarray(0, this.#length);
  }

  /** Adds a chunk. Yields the window each time it overflows, and then slides on. The rest stays in `bytes`. */
  *push(chunk: Uint8Array): Generator<Buffer> {
    let rest = chunk;
    while (this.#length + rest.length > this.size) {
      const room = this.size - this.#length;
      this.#append(rest.subarray(0, room));
      rest = rest.subarray(room);
      yield this.bytes;
      this.slide();
    }
    this.#append(rest);
  }

  /** Drops all but the overlap. */
  slide(): void {
    const dropped = Math.max(0, this.#length - this.overlap);
    this.#space.copyWithin(0, dropped, this.#length);
    this.#length -= dropped;
    this.offset += dropped;
  }

  /** Drops all, and frees the window's memory. */
  empty(): void {
    this.offset += this.#length;
    this.#length = 0;
    this.#space = EMPTY;
  }

  #append(bytes: Uint8Array): void {
    const length = this.#length + bytes.length;
    if (length > this.#space.length) {
      const larger = Buffer.allocUnsafe(Math.min(this.size, Math.max(length, 2 * this.#space.length, 256)));
      larger.set(this.bytes);
      this.#space = larger;
    }
    this.#space.set(bytes, this.#length);
    this.#length = length;
  }
}

/** Where the same windows lie in bytes whose length is known. */
export function* windowSpans(length: number, size = WINDOW_BYTES, overlap = OVERLAP_BYTES): Generator<Span> {
  for (let start = 0, end = 0; end < length; start = end - overlap) {
    end = Math.min(start + size, length);
    yield { start, end };
  }
}

/** The windows of a file. They share one buffer, so each is valid until the next is asked for. */
export function* readWindows(
  file: { read(buffer: Uint8Array, position: number): number },
  length: number,
  size = WINDOW_BYTES,
  overlap = OVERLAP_BYTES,
): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(length, size));
  for (const { start, end } of windowSpans(length, size, overlap)) {
    const window = buffer.subarray(0, end - start);
    if (file.read(window, start) < window.length) throw new Error("the file is shorter than what was written to it");
    yield window;
  }
}
