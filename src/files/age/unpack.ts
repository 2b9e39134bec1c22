// Decrypts and decompresses a run's payload. Brotli cannot be read from the middle, so a large tar goes to a scratch file.
import { createCipheriv, randomBytes, randomUUID } from "node:crypto";
import { close, closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createBrotliDecompress } from "node:zlib";
import { LIMITS } from "../../format/index.js";
import { codeOf, concatBytes, messageOf, processWide } from "../../util/index.js";
import { StoreError } from "../errors.js";
import { trailingData } from "../packed/tar-index.js";
import { piecesOf, ReadError, type Reader } from "../reader.js";
import { PIECE_BYTES, readingAhead, type Seekable, seekableBytes } from "../seekable.js";
import { decryptPayload } from "./payload.js";

const MOST_HELD_BYTES = 8 * 2 ** 20;
const AES_BLOCK = 16;

export async function unpackPayload(fileKey: Uint8Array, store: Reader, name: string): Promise<Seekable> {
  // A tar repeats equal files, which a run counts once.
  const limit = 4 * LIMITS.bytesInRun;
  const held: Uint8Array[] = [];
  let scratch: ScratchFile | undefined;
  let [size, compressedSize] = [0, 0];

  async function* compressed(): AsyncIterable<Uint8Array> {
    for await (const chunk of decryptPayload(fileKey, piecesOf(store, name), name)) {
      compressedSize += chunk.length;
      yield chunk;
    }
  }
  async function keep(pieces: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const piece of pieces) {
      size += piece.length;
      if (size > limit) throw new ReadError("too-large", `${name} unpacks to more than ${limit} bytes`);
      held.push(piece);
      if (size <= MOST_HELD_BYTES) continue;
      scratch ??= new ScratchFile();
      for (const each of held.splice(0)) scratch.append(each);
    }
  }

  const brotli = createBrotliDecompress({ chunkSize: PIECE_BYTES / 16 });
  try {
    await pipeline(compressed, brotli, keep);
    if (brotli.bytesWritten < compressedSize) throw trailingData(name);
  } catch (cause) {
    scratch?.discard();
    if (cause instanceof ReadError || cause instanceof StoreError) throw cause;
    if ((cause as NodeJS.ErrnoException).syscall === undefined) {
      throw new ReadError("undecryptable", `${name} does not hold whole Brotli (${messageOf(cause)})`, { cause });
    }
    const message = `${name} needs room in ${tmpdir()} to be read (${codeOf(cause)}). Free some, or set TMPDIR.`;
    throw new StoreError("store-unavailable", message, { cause });
  }
  return scratch ? readingAhead(scratch) : seekableBytes(concatBytes(held));
}

/** A file with no name, under a key that only this process has, so that no byte of the run reaches a disk in clear. */
class ScratchFile implements Seekable {
  size = 0;
  readonly #key = randomBytes(32);
  readonly #descriptor: number;

  constructor() {
    const path = join(tmpdir(), `stagewire-${randomUUID()}`);
    this.#descriptor = openSync(path, "wx+", 0o600);
    unlinkSync(path);
    closer().register(this, this.#descriptor, this);
  }

  append(bytes: Uint8Array): void {
    writeFileSync(this.#descriptor, this.#xor(bytes, this.size));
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
