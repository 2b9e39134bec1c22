import type { Entry, FileEntry } from "@zip.js/zip.js";
import { StagewireError } from "../format/index.js";
import { concatBytes, messageOf } from "../util/index.js";
import { inflateAtOnce } from "./inflate.js";
import { tableReader } from "./memory-reader.js";
import { ReadError, type Reader } from "./reader.js";
import type { Seekable } from "./seekable.js";
import { foldedPath, isPlainPath, quotedPath, withoutLitter } from "./tree.js";

const MiB = 2 ** 20;

export const ZIP_LIMITS = {
  entries: 1_000_000,
  /** A zip may unpack to `freeBytes`, and `ratio` times its own size more. */
  freeBytes: 256 * MiB,
  ratio: 100,
} as const;

/** Most files are read for their checksum and again for their run, and opening an entry costs more than hashing it. */
const CACHE = { fileBytes: MiB, totalBytes: 128 * MiB };

/** Each read of a file's `Blob` opens the file again, so the small reads of neighbouring entries share one. */
const BLOCKS = { bytes: 2 ** 16, held: 64 };
const STORED = 0;
const DEFLATED = 8;

type ZipErrorCode = "zip-unreadable" | "zip-too-large" | "zip-ambiguous" | "zip-unsafe-entry";

export class ZipError extends StagewireError<ZipErrorCode> {}

/** Reads a zip in place. Throws a `ZipError` before anything is unpacked. */
export async function zipReader(zip: Seekable): Promise<Reader> {
  const file = inBlocks(zip);
  const entries = new Map((await readEntries(file)).map((entry) => [entry.filename, entry as FileEntry]));
  const cache = new Map<FileEntry, Uint8Array>();
  let cached = 0;

  async function bytesOf(entry: FileEntry): Promise<Uint8Array> {
    const known = cache.get(entry);
    if (known) return known;
    const bytes = (await unpackSmall(entry, file)) ?? (await unpackWhole(entry));
    if (bytes.length <= CACHE.fileBytes) {
      cached += bytes.length;
      if (cached <= CACHE.totalBytes) cache.set(entry, bytes);
    }
    return bytes;
  }

  return withoutLitter(
    tableReader(entries, (entry) => ({
      size: entry.uncompressedSize,
      read: () => bytesOf(entry),
      stream: entry.uncompressedSize > CACHE.fileBytes ? () => unpackInPieces(entry) : undefined,
    })),
  );
}

function inBlocks(file: Seekable): Seekable {
  const held = new Map<number, Promise<Uint8Array>>();
  return {
    size: file.size,
    async read(start, end) {
      const from = start - (start % BLOCKS.bytes);
      if (end > from + BLOCKS.bytes) return file.read(start, end);
      const block = held.get(from) ?? file.read(from, from + BLOCKS.bytes);
      held.set(from, block);
      if (held.size > BLOCKS.held) held.delete(held.keys().next().value as number);
      return (await block).slice(start - from, end - from);
    },
  };
}

/**
 * Saves the library's streams, which cost a small entry several times what inflating it does. The library still checks
 * its header. `undefined` if anything is unusual, which is then left to `unpack` to judge.
 */
async function unpackSmall(entry: FileEntry, file: Seekable): Promise<Uint8Array | undefined> {
  const { compressionMethod, compressedSize, uncompressedSize } = entry;
  const isSmall = Math.max(compressedSize, uncompressedSize) <= CACHE.fileBytes;
  const isStored = compressionMethod === STORED && compressedSize === uncompressedSize;
  if (!isSmall || !(isStored || (inflateAtOnce && compressionMethod === DEFLATED))) return undefined;
  try {
    // With this option nothing is unpacked, so no writer is needed.
    await entry.getData(undefined as never, { checkOverlappingEntryOnly: true });
    const start = entry.localDirectory?.dataOffset as number;
    const bytes = await file.read(start, start + compressedSize);
    return isStored ? bytes : inflateAtOnce?.(bytes, uncompressedSize);
  } catch {
    return undefined;
  }
}

async function unpackWhole(entry: FileEntry): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  await unpack(entry, new WritableStream({ write: (chunk: Uint8Array) => void chunks.push(chunk) }));
  return concatBytes(chunks);
}

async function* unpackInPieces(entry: FileEntry): AsyncIterable<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const pieces = readable.getReader();
  const failure = unpack(entry, writable).catch(async (error: unknown) => {
    await pieces.cancel().catch(() => {});
    return error;
  });
  try {
    for (let next = await pieces.read(); !next.done; next = await pieces.read()) yield next.value;
  } catch (error) {
    throw (await failure) ?? error;
  } finally {
    await pieces.cancel().catch(() => {});
  }
  if (await failure) throw await failure;
}

/** zip.js stops an entry that unpacks to more than it declares, so the declared sizes bound the work. */
async function unpack(entry: FileEntry, sink: WritableStream<Uint8Array>): Promise<void> {
  await entry.getData(sink).catch((cause: unknown) => {
    throw new ReadError("unreadable", `${entry.filename} cannot be unpacked (${messageOf(cause)})`, { cause });
  });
}

async function readEntries(zip: Seekable): Promise<Entry[]> {
  const {
    Reader: ByteSource,
    ZipReader,
    ERR_AMBIGUOUS_ARCHIVE,
  } = await import("@zip.js/zip.js/lib/zip-core-native.js");
  const source = Object.assign(new ByteSource(undefined), {
    size: zip.size,
    readUint8Array: (start: number, length: number) => zip.read(start, start + length),
  });
  const reader = new ZipReader(source, {
    useWebWorkers: false,
    strictness: "strict",
    filenameValidation: "tolerant",
    // Windows PowerShell 5 writes backslashes, and tar on Windows starts each name with "./".
    normalizeFilename: (name) => name.replaceAll("\\", "/").replace(/^\.\/(?=.)/, ""),
  });
  const entries: Entry[] = [];
  const admit = admission(zip.size);
  try {
    for await (const entry of reader.getEntriesGenerator()) {
      if (entry.filename !== "./") entries.push(admit(entry));
    }
    return entries;
  } catch (cause) {
    if (cause instanceof ZipError) throw cause;
    if (messageOf(cause) !== ERR_AMBIGUOUS_ARCHIVE) {
      const message = `it is not a zip, or was cut short (${messageOf(cause)})`;
      throw new ZipError("zip-unreadable", message, { cause });
    }
    const { reason } = cause as { reason?: string };
    throw new ZipError("zip-ambiguous", `two tools could unpack this zip differently (${reason})`, { cause });
  }
}

/** Judges each entry as it is listed, so that a bomb is refused before its whole directory is read. */
function admission(zipBytes: number): (entry: Entry) => Entry {
  const seen = new Set<string>();
  const allowed = ZIP_LIMITS.freeBytes + ZIP_LIMITS.ratio * zipBytes;
  let compressed = 0;
  let unpacked = 0;
  return (entry) => {
    const path = entry.filename.replace(/(?<=.)\/$/, "");
    const name = quotedPath(path);
    if (entry.symlink || !isPlainPath(path)) {
      throw new ZipError("zip-unsafe-entry", `the entry ${name} is a link, or is not a plain path inside the zip`);
    }
    if (entry.encrypted) throw new ZipError("zip-unreadable", "the zip is encrypted. Unpack it and check the folder");
    if (seen.has(foldedPath(path))) {
      throw new ZipError("zip-ambiguous", `the zip holds ${name} twice, if letter case is ignored as Windows does`);
    }
    seen.add(foldedPath(path));
    compressed += entry.compressedSize;
    unpacked += entry.uncompressedSize;
    if (compressed > zipBytes) throw new ZipError("zip-ambiguous", "entries of the zip overlap");
    if (seen.size > ZIP_LIMITS.entries || unpacked > allowed) {
      const limit = unpacked > allowed ? `${allowed} bytes, the limit for its size` : `${ZIP_LIMITS.entries} entries`;
      throw new ZipError("zip-too-large", `the zip unpacks to more than ${limit}. If you trust it, check it unpacked`);
    }
    return entry;
  };
}
