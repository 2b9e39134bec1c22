// Where bytes lie that are too many for memory, such as a large tar while it is read.
import { createCipheriv, randomBytes, randomUUID } from "node:crypto";
import { close, closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf, processWide } from "../../util/index.js";
import { StoreError } from "../errors.js";
import type { Seekable } from "../seekable.js";

const AES_BLOCK = 16;

/** A file with no name, under a key that only this process has, so that no byte of the run reaches a disk in clear. */
export class ScratchFile implements Seekable {
  size = 0;
  readonly #key = randomBytes(32);
  readonly #name: string;
  readonly #descriptor: number;

  /** `name` is for messages. */
  constructor(name: string) {
    const path = join(tmpdir(), `stagewire-${randomUUID()}`);
    this.#name = name;
    this.#descriptor = this.#needingRoom(() => openSync(path, "wx+", 0o600));
    unlinkSync(path);
    closer().register(this, this.#descriptor, this);
  }

  append(bytes: Uint8Array): void {
    this.#needingRoom(() => writeFileSync(this.#descriptor, this.#xor(bytes, this.size)));
    this.size += bytes.length;
  }

  async read(start: number, end: number): Promise<Uint8Array> {
    const bytes = Buffer.allocUnsafe(end - start);
    return this.#xor(bytes.subarray(0, readSync(this.#descriptor, bytes, 0, bytes.length, start)), start);
  }

  discard(): void {
    closer().unregister(this);
    closeSync(this.#descriptor);
  }

  #needingRoom<T>(write: () => T): T {
    try {
      return write();
    } catch (cause) {
      const message = `${this.#name} needs room in ${tmpdir()} (${codeOf(cause)}). Free some, or set TMPDIR.`;
      throw new StoreError("store-unavailable", message, { cause });
    }
  }

  /** Counter mode can start anywhere, and is its own inverse. */
  #xor(bytes: Uint8Array, position: number): Buffer {
    const counter = Buffer.alloc(AES_BLOCK);
    counter.writeUIntBE(Math.floor(position / AES_BLOCK), AES_BLOCK - 6, 6);
    const cipher = createCipheriv("aes-256-ctr", this.#key, counter);
    cipher.update(new Uint8Array(position % AES_BLOCK));
    return cipher.update(bytes);
  }
}

/** A run that was opened is never closed, so its scratch file goes when nothing refers to it. */
function closer(): FinalizationRegistry<number> {
  return processWide("scratch-files", () => new FinalizationRegistry((file: number) => close(file, () => {})));
}
