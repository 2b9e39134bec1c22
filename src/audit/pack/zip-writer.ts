import type { FileHandle } from "node:fs/promises";
import { Readable } from "node:stream";
import { foldedPath, isPlainPath, ZIP_LIMITS } from "../../files/index.js";
import { AuditError } from "../errors.js";

export interface ZipFile {
  /** A path that ends in a slash is an empty folder. */
  add(path: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void>;
  close(): Promise<void>;
}

/** 1980-01-01, the earliest time that a zip can hold. A fixed time makes packs reproducible byte for byte. */
const EPOCH = 0x00210000;

/** Writes only what `zipReader` accepts. */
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

  return {
    async add(path, content) {
      admit(path.replace(/\/$/, ""));
      if (path.endsWith("/")) await zip.add(path, undefined, { directory: true });
      else if (content instanceof Uint8Array) {
        // Store the file uncompressed if compressing it could trip the reader's limit against zip bombs.
        const room = ZIP_LIMITS.freeBytes + ZIP_LIMITS.ratio * written - unpacked;
        unpacked += content.length;
        await zip.add(path, new Uint8ArrayReader(content), content.length > room ? { level: 0 } : {});
      } else {
        const stream = Readable.toWeb(Readable.from(content, { objectMode: false })) as ReadableStream;
        const entry = await zip.add(path, stream, { level: 0 });
        unpacked += entry.uncompressedSize;
      }
    },
    async close() {
      await zip.close();
      await file.sync();
    },
  };
}
