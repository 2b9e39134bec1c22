import { digestStream } from "../format/index.js";
import { assertSafePath, ReadError, type Reader, tooLarge } from "./reader.js";
import { listerOf } from "./tree.js";
import { yieldToBrowser } from "./yield.js";

/** A file whose size is known before it is read. */
export interface HeldFile {
  size: number;
  read(): Promise<Uint8Array>;
  /** For a file that may be too large to hold. */
  stream?(): AsyncIterable<Uint8Array>;
}

/** A reader of a fixed set of files. A path that ends in a slash is an empty folder. */
export function tableReader<T>(files: ReadonlyMap<string, T>, open: (file: T, path: string) => HeldFile): Reader {
  function find(path: string): HeldFile {
    assertSafePath(path);
    if (!files.has(path)) throw new ReadError("missing", `${path} is missing`);
    return open(files.get(path) as T, path);
  }

  async function* stream(path: string): AsyncIterable<Uint8Array> {
    await yieldToBrowser();
    const file = find(path);
    yield* file.stream?.() ?? [await file.read()];
  }

  return {
    async read(path, maxBytes) {
      await yieldToBrowser();
      const file = find(path);
      if (file.size > maxBytes) throw tooLarge(path, file.size, maxBytes);
      return file.read();
    },
    stream,
    digest: (path) => digestStream(stream(path)),
    list: listerOf(files.keys()),
  };
}

/** A reader of files held in memory, by path. */
export function memoryReader(files: ReadonlyMap<string, Uint8Array>): Reader {
  return tableReader(files, (bytes) => ({ size: bytes.length, read: async () => bytes }));
}
