// Reads the files inside a packed run's archive.
import { MANIFEST_FILE, RECORDS_FOLDER, unbrotli } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import { tableReader } from "../memory-reader.js";
import { ReadError, type Reader, tooLarge } from "../reader.js";
import { PIECE_BYTES, readingAhead, type Seekable, seekableBytes } from "../seekable.js";
import { withoutLitter } from "../tree.js";
import { ARCHIVE_SUFFIX, MOST_COMPRESSED_BYTES } from "./names.js";
import { indexTar, type TarEntry, trailingData } from "./tar-index.js";

/** A larger plain archive is read in place. */
const MOST_HELD_BYTES = 8 * 2 ** 20;

export interface Archive {
  name: string;
  files: Reader;
  /** The size of each file, by its path. */
  sizes: { path: string; bytes: number }[];
  /** Roughly how many bytes of memory it holds. */
  weight: number;
}

/** Opens the file `name` of a folder. */
export async function openArchive(folder: Reader, name: string): Promise<Archive> {
  const isCompressed = name.endsWith(ARCHIVE_SUFFIX.compressed);
  // Brotli makes what it cannot compress a little larger.
  const limit = isCompressed || !folder.seek ? MOST_COMPRESSED_BYTES + PIECE_BYTES : MOST_HELD_BYTES;
  const file = await folder.read(name, limit).then(seekableBytes, (error: unknown) => {
    if (isCompressed || !folder.seek || !(error instanceof ReadError && error.code === "too-large")) throw error;
    return folder.seek(name).then(readingAhead);
  });
  return readArchive(file, name, isCompressed);
}

export async function readArchive(file: Seekable, name: string, isCompressed: boolean): Promise<Archive> {
  const tar = isCompressed ? await decompress(file, name) : file;
  const { entries, isEnded } = await indexTar(tar, name);
  if (!isEnded && isCompressed) throw new ReadError("unreadable", `${name} was cut short before it was compressed`);
  // A tar without its end blocks is an unclosed run, so its manifest does not count. Even an empty tar is a run.
  if (!isEnded) entries.delete(MANIFEST_FILE);
  if (!isEnded || entries.size === 0) entries.set(`${RECORDS_FOLDER}/`, { start: 0, size: 0, end: 0 });

  async function* pieces({ start, size }: TarEntry): AsyncIterable<Uint8Array> {
    for (let at = 0; at < size; at += PIECE_BYTES) yield tar.read(start + at, start + Math.min(at + PIECE_BYTES, size));
  }
  const files = tableReader(entries, (entry) => ({
    size: entry.size,
    read: () => tar.read(entry.start, entry.start + entry.size),
    stream: () => pieces(entry),
  }));
  return {
    name,
    files: withoutLitter(files),
    sizes: [...entries].flatMap(([path, { size }]) => (path.endsWith("/") ? [] : { path, bytes: size })),
    weight: Math.min(tar.size, MOST_COMPRESSED_BYTES),
  };
}

async function decompress(file: Seekable, name: string): Promise<Seekable> {
  if (file.size > MOST_COMPRESSED_BYTES + PIECE_BYTES) throw tooLarge(name, file.size, MOST_COMPRESSED_BYTES);
  const result = await unbrotli(await file.read(0, file.size), MOST_COMPRESSED_BYTES).catch((cause: unknown) => {
    throw new ReadError("unreadable", `${name} is not Brotli, or was cut short (${messageOf(cause)})`, { cause });
  });
  if (result === undefined) {
    const advice = "If you trust it, check it unpacked";
    throw new ReadError("too-large", `${name} unpacks to more than ${MOST_COMPRESSED_BYTES} bytes. ${advice}`);
  }
  if (result.hasTrailingData) throw trailingData(name);
  return seekableBytes(result.bytes);
}
