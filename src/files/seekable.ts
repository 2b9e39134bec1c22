// A file that is read in parts, because it may be too large to hold.

export interface Seekable {
  size: number;
  /** Fewer bytes only at the file's end. */
  read(start: number, end: number): Promise<Uint8Array>;
}

export const PIECE_BYTES = 2 ** 20;

export function seekableBytes(bytes: Uint8Array): Seekable {
  return { size: bytes.length, read: async (start, end) => bytes.subarray(start, end) };
}

export function seekableBlob(blob: Blob): Seekable {
  return { size: blob.size, read: async (start, end) => new Uint8Array(await blob.slice(start, end).arrayBuffer()) };
}

export async function* piecesBetween(file: Seekable, start: number, end: number): AsyncIterable<Uint8Array> {
  for (let at = start; at < end; at += PIECE_BYTES) yield file.read(at, Math.min(at + PIECE_BYTES, end));
}

/** Reads ahead, so that consecutive small reads become one read of the file, or one request to a bucket. */
export function readingAhead(file: Seekable, aheadBytes = PIECE_BYTES): Seekable {
  let held: { from: number; bytes: Uint8Array } = { from: 0, bytes: new Uint8Array() };
  return {
    size: file.size,
    async read(start, wantedEnd) {
      const end = Math.min(wantedEnd, file.size);
      if (start >= end) return new Uint8Array();
      if (end - start >= aheadBytes) return file.read(start, end);
      if (start < held.from || end > held.from + held.bytes.length) {
        held = { bytes: await file.read(start, Math.min(start + aheadBytes, file.size)), from: start };
      }
      // A copy, or whoever keeps a few bytes would keep all that was read with them.
      return new Uint8Array(held.bytes.subarray(start - held.from, end - held.from));
    },
  };
}
