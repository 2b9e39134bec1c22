import type { FileHandle } from "node:fs/promises";
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { foldedPath, isPlainPath, ZIP_LIMITS } from "../../files/index.js";
import { AuditError } from "../errors.js";

export interface ZipFile {
  /** A path that ends in a slash is an empty folder. A file that is too large to hold is streamed, twice. */
  add(path: string, content: Uint8Array | (() => AsyncIterable<Uint8Array>)): Promise<void>;
  close(): Promise<void>;
}

/** 1980-01-01, the earliest time that a zip can hold. A fixed time makes packs reproducible byte for byte. */
const EPOCH = 0x00210000;

/**
 * Writes only what `zipReader` accepts. An uncompressed entry has its size and CRC before its bytes, since a reader
 * that streams, such as Java's, cannot otherwise tell where it ends.
 */
export async function zipWriter(file: FileHandle): Promise<ZipFile> {
  const { Uint8ArrayReader, ZipWriter } = await import("@zip.js/zip.js/lib/zip-core-native.js");
  const seen = new Set<string>();
  let written = 0;
  let unpacked = 0;
  const sink = new WritableStream<Uint8Array>({
    async write(chunk) {
      written += chunk.length;
      await file.appendFile(chunk);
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
    const readable = Readable.toWeb(Readable.from(measuring(open(), second), { objectMode: false })) as ReadableStream;
    const reader = { readable, size };
    await zip.add(path, reader, { passThrough: true, compressionMethod: 0, uncompressedSize: size, crc32: crc });
    if (second.size !== size || second.crc !== crc) {
      throw new AuditError("unpackable", `${JSON.stringify(path)} changed while it was packed. Verify its run.`);
    }
    unpacked += size;
  }

  return {
    async add(path, content) {
      admit(path.replace(/\/$/, ""));
      if (path.endsWith("/")) await zip.add(path, undefined, { directory: true });
      else if (content instanceof Uint8Array) {
        // Store the file uncompressed if compressing it could trip the reader's limit against zip bombs.
        const room = ZIP_LIMITS.freeBytes + ZIP_LIMITS.ratio * written - unpacked;
        unpacked += content.length;
        await zip.add(
          path,
          new Uint8ArrayReader(content),
          content.length > room ? { level: 0, dataDescriptor: false } : {},
        );
      } else await addLarge(path, content);
    },
    async close() {
      await zip.close();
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
