import type { FileHandle } from "node:fs/promises";
import { Readable } from "node:stream";
import { crc32, deflateRawSync } from "node:zlib";
import { foldedPath, isPlainPath, ZIP_LIMITS } from "../../files/index.js";
import { AuditError } from "../errors.js";

export interface ZipFile {
  /**
   * A path that ends in a slash is an empty folder. A file that is too large to hold is streamed, and is compressed
   * only if its `size` is given.
   */
  add(path: string, content: Uint8Array | (() => AsyncIterable<Uint8Array>), size?: number): Promise<void>;
  close(): Promise<void>;
}

/** 1980-01-01, the earliest time that a zip can hold. A fixed time makes packs reproducible byte for byte. */
const EPOCH = 0x00210000;
const [STORED, DEFLATED] = [0, 8];
/** Small entries are gathered into writes of this size. */
const WRITE_BYTES = 2 ** 18;

/**
 * Writes only what `zipReader` accepts. An uncompressed entry has its size and CRC before its bytes, since a reader
 * that streams, such as Java's, cannot otherwise tell where it ends.
 */
export async function zipWriter(file: FileHandle): Promise<ZipFile> {
  const { Uint8ArrayReader, ZipWriter } = await import("@zip.js/zip.js/lib/zip-core-native.js");
  const seen = new Set<string>();
  let written = 0;
  let unpacked = 0;
  let flushed = 0;
  const waiting: Uint8Array[] = [];
  function flush(): Promise<void> {
    flushed = written;
    return file.appendFile(Buffer.concat(waiting.splice(0)));
  }
  const sink = new WritableStream<Uint8Array>({
    async write(chunk) {
      written += chunk.length;
      waiting.push(chunk);
      if (written - flushed >= WRITE_BYTES) await flush();
    },
  });
  const zip = new ZipWriter(sink, { useWebWorkers: false, extendedTimestamp: false, rawLastModDate: EPOCH });

  function admit(path: string): void {
    if (!isPlainPath(path) || seen.has(foldedPath(path))) {
      const problem = "would not unpack to a file of its own on Windows or macOS. Rename or remove it";
      throw new AuditError("unpackable", `${JSON.stringify(path)} ${problem}.`);
    }
    if (seen.add(foldedPath(path)).size > ZIP_LIMITS.entries) {
      throw new AuditError("unpackable", `A pack holds at most ${ZIP_LIMITS.entries} files. Take fewer runs.`);
    }
  }

  async function addLarge(path: string, open: () => AsyncIterable<Uint8Array>): Promise<void> {
    const [first, second] = [
      { size: 0, crc: 0 },
      { size: 0, crc: 0 },
    ];
    for await (const _ of measuring(open(), first));
    const { size, crc } = first;
    const reader = { readable: webStream(measuring(open(), second)), size };
    await zip.add(path, reader, { passThrough: true, compressionMethod: STORED, uncompressedSize: size, crc32: crc });
    if (second.size !== size || second.crc !== crc) {
      throw new AuditError("unpackable", `${JSON.stringify(path)} changed while it was packed. Verify its run.`);
    }
    unpacked += size;
  }

  /** Node's one call costs a small file far less time and memory than the library's streams do. */
  async function addHeld(path: string, bytes: Uint8Array): Promise<void> {
    const isDeflated = mayCompress(bytes.length);
    unpacked += bytes.length;
    await zip.add(path, new Uint8ArrayReader(isDeflated ? new Uint8Array(deflateRawSync(bytes)) : bytes), {
      passThrough: true,
      dataDescriptor: false,
      compressionMethod: isDeflated ? DEFLATED : STORED,
      uncompressedSize: bytes.length,
      crc32: crc32(bytes),
    });
  }

  /** False if compressing a file of this size could trip the reader's limit against zip bombs. */
  function mayCompress(size: number): boolean {
    return size <= ZIP_LIMITS.freeBytes + ZIP_LIMITS.ratio * written - unpacked;
  }

  return {
    async add(path, content, size) {
      admit(path.replace(/\/$/, ""));
      if (path.endsWith("/")) await zip.add(path, undefined, { directory: true });
      else if (content instanceof Uint8Array) await addHeld(path, content);
      else if (size !== undefined && mayCompress(size)) {
        unpacked += size;
        const reader = { readable: webStream(content()), size };
        await zip.add(path, reader);
      } else await addLarge(path, content);
    },
    async close() {
      await zip.close();
      await flush();
      await file.sync();
    },
  };
}

function webStream(chunks: AsyncIterable<Uint8Array>): ReadableStream {
  const strategy = { highWaterMark: 1 };
  return Readable.toWeb(Readable.from(chunks, { objectMode: false }), { strategy }) as ReadableStream;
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
