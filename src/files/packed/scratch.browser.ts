// The twin of scratch.ts. A browser moves blobs to its disk when memory runs short.
import { type Seekable, seekableBlob } from "../seekable.js";

export class ScratchFile implements Seekable {
  size = 0;
  #parts: Blob[] = [];

  append(bytes: Uint8Array): void {
    this.#parts.push(new Blob([bytes as Uint8Array<ArrayBuffer>]));
    this.size += bytes.length;
  }

  read(start: number, end: number): Promise<Uint8Array> {
    if (this.#parts.length !== 1) this.#parts = [new Blob(this.#parts)];
    return seekableBlob(this.#parts[0] as Blob).read(start, end);
  }

  discard(): void {
    this.#parts = [];
  }
}
