import type { FileHandle } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { crc32, createDeflateRaw, deflateRawSync } from "node:zlib";
import { foldedPath, isPlainPath, ZIP_LIMITS } from "../../files/index.js";
import { AuditError } from "../errors.js";
import { dataDescriptor, directoryEnd, directoryHeader, localHeader, type ZipEntry } from "./zip-records.js";

export interface ZipFile {
  /**
   * A path that ends in a slash is an empty folder. A file that is too large to hold is streamed, and is compressed
   * only if its `size` is given.
   */
  add(path: string, content: Uint8Array | (() => AsyncIterable<Uint8Array>), size?: number): Promise<void>;
  close(): Promise<void>;
}

/** Small entries are gathered into writes of this size. */
const WRITE_BYTES = 2 ** 18;
/** A stream is compressed only if it cannot come to need zip64, since its header is written before its size is known. */
const MOST_STREAMED_BYTES = 2 ** 31;

/**
 * Writes only what `zipReader` accepts. An uncompressed entry has its size and CRC before its bytes, since a reader
 * that streams, such as Java's, cannot otherwise tell where it ends.
 */
export function zipWriter(file: FileHandle): ZipFile {
  const seen = new Set<string>();
  const entries: ZipEntry[] = [];
  let written = 0;
  let unpacked = 0;
  let flushed = 0;
  const waiting: Uint8Array[] = [];

  function flush(): Promise<void> {
    flushed = written;
    return file.appendFile(Buffer.concat(waiting.splice(0)));
  }

  async function write(bytes: Uint8Array): Promise<void> {
    written += bytes.length;
    waiting.push(bytes);
    if (written - flushed >= WRITE_BYTES) await flush();
  }

  async function begin(entry: ZipEntry): Promise<void> {
    entries.push(entry);
    await write(localHeader(entry));
  }

  function admit(path: string): void {
    if (!isPlainPath(path) || seen.has(foldedPath(path))) {
      const problem = "would not unpack to a file of its own on Windows or macOS. Rename or remove it";
      throw new AuditError("unpackable", `${JSON.stringify(path)} ${problem}.`);
    }
    if (seen.add(foldedPath(path)).size > ZIP_LIMITS.entries) {
      throw new AuditError("unpackable", `A pack holds at most ${ZIP_LIMITS.entries} files. Take fewer runs.`);
    }
  }

  async function addHeld(path: string, bytes: Uint8Array): Promise<void> {
    const size = bytes.length;
    const isDeflated = !path.endsWith("/") && mayCompress(size);
    // By default each call takes a buffer of 16 KB, which is far more than most files need.
    const stored = isDeflated ? deflateRawSync(bytes, { chunkSize: size + 64 }) : bytes;
    await begin({ path, offset: written, isDeflated, crc: crc32(bytes), size, storedSize: stored.length });
    await write(stored);
  }

  async function addDeflating(path: string, pieces: AsyncIterable<Uint8Array>): Promise<void> {
    const entry = { path, offset: written, isDeflated: true, isStreamed: true, crc: 0, size: 0, storedSize: 0 };
    await begin(entry);
    const start = written;
    await pipeline(measuring(pieces, entry), createDeflateRaw(), async (deflated: AsyncIterable<Uint8Array>) => {
      for await (const piece of deflated) await write(piece);
    });
    entry.storedSize = written - start;
    await write(dataDescriptor(entry));
  }

  async function addLarge(path: string, open: () => AsyncIterable<Uint8Array>): Promise<void> {
    const [first, second] = [
      { size: 0, crc: 0 },
      { size: 0, crc: 0 },
    ];
    for await (const _ of measuring(open(), first));
    await begin({ path, offset: written, isDeflated: false, ...first, storedSize: first.size });
    for await (const piece of measuring(open(), second)) await write(piece);
    if (second.size !== first.size || second.crc !== first.crc) {
      throw new AuditError("unpackable", `${JSON.stringify(path)} changed while it was packed. Verify its run.`);
    }
  }

  /** False if compressing a file of this size could trip the reader's limit against zip bombs. */
  function mayCompress(size: number): boolean {
    return size <= ZIP_LIMITS.freeBytes + ZIP_LIMITS.ratio * written - unpacked;
  }

  return {
    async add(path, content, size = Infinity) {
      admit(path.replace(/\/$/, ""));
      if (content instanceof Uint8Array) await addHeld(path, content);
      else if (size <= MOST_STREAMED_BYTES && mayCompress(size)) await addDeflating(path, content());
      else await addLarge(path, content);
      unpacked += (entries.at(-1) as ZipEntry).size;
    },
    async close() {
      const start = written;
      for (const entry of entries) await write(directoryHeader(entry));
      await write(directoryEnd(entries.length, start, written - start));
      await flush();
      await file.sync();
    },
  };
}

async function* measuring(
  chunks: AsyncIterable<Uint8Array>,
  total: { size: number; crc: number },
): AsyncIterable<Uint8Array> {
  for await (const chunk of chunks) {
    total.size += chunk.length;
    total.crc = crc32(chunk, total.crc);
    yield chunk;
  }
}
