// Reads the files inside a packed run's archive.
import { MANIFEST_FILE, RECORDS_FOLDER, unbrotliSmall } from "../../format/index.js";
import { tableReader } from "../memory-reader.js";
import { ReadError, type Reader } from "../reader.js";
import { PIECE_BYTES, piecesBetween, readingAhead, type Seekable, seekableBytes } from "../seekable.js";
import { withoutLitter } from "../tree.js";
import { decompress } from "./decompress.js";
import { FREE_BYTES } from "./expansion.js";
import { indexTar } from "./tar-index.js";

/** A larger file is read in place. */
const MOST_HELD_BYTES = 8 * 2 ** 20;
/** An archive of up to this size is likely to be decoded in one call. */
const SMALL_BYTES = 2 ** 16;
/** A tar that is not in memory holds little but its index. It counts for more, so that few scratch files stay open. */
const WEIGHT_IN_PLACE = 8 * 2 ** 20;

export interface Archive {
  name: string;
  files: Reader;
  /** The size of each file, by its path. */
  sizes: { path: string; bytes: number }[];
  /** Roughly how many bytes of memory it holds. */
  weight: number;
}

/** The file as it is stored. A small one is read in one step. */
export function archiveBytes(folder: Reader, name: string): Promise<Seekable> {
  // Brotli makes what it cannot compress a little larger.
  const limit = folder.seek ? MOST_HELD_BYTES : FREE_BYTES + PIECE_BYTES;
  return folder.read(name, limit).then(seekableBytes, (error: unknown) => {
    if (!folder.seek || !(error instanceof ReadError && error.code === "too-large")) throw error;
    return folder.seek(name).then(readingAhead);
  });
}

async function tarIn(file: Seekable, name: string): Promise<Seekable> {
  const small = file.size <= SMALL_BYTES ? unbrotliSmall(await file.read(0, file.size)) : undefined;
  if (small) return seekableBytes(small);
  return decompress({ size: file.size, pieces: piecesBetween(file, 0, file.size) }, name);
}

export async function readArchive(file: Seekable, name: string, isCompressed: boolean): Promise<Archive> {
  const tar = isCompressed ? await tarIn(file, name) : file;
  const { entries, isEnded } = await indexTar(tar, name);
  if (!isEnded && isCompressed) throw new ReadError("unreadable", `${name} was cut short before it was compressed`);
  // A tar without its end blocks is an unclosed run, so its manifest does not count. Even an empty tar is a run.
  if (!isEnded) entries.delete(MANIFEST_FILE);
  if (!isEnded || entries.size === 0) entries.set(`${RECORDS_FOLDER}/`, { start: 0, size: 0, end: 0 });

  const files = tableReader(entries, (entry) => ({
    size: entry.size,
    read: () => tar.read(entry.start, entry.start + entry.size),
    stream: () => piecesBetween(tar, entry.start, entry.start + entry.size),
  }));
  return {
    name,
    files: withoutLitter(files),
    sizes: [...entries].flatMap(([path, { size }]) => (path.endsWith("/") ? [] : { path, bytes: size })),
    weight: tar.size > FREE_BYTES ? WEIGHT_IN_PLACE : tar.size,
  };
}
