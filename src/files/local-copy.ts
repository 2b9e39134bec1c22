// Lets a task read from a bucket now, and read the same again when it has no network.
import { mkdtempSync, rmSync } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { memoized } from "../util/index.js";
import { folderReader } from "./folder-reader.js";
import { PRIVATE_MODES } from "./modes.js";
import { readOnly } from "./place.js";
import { type Directory, isBucket, piecesOf, type Reader, tooLarge } from "./reader.js";
import { removeOnExit } from "./remove-on-exit.js";

/** A temporary folder with the files that were read, as they are stored. An encrypted run stays encrypted. */
export class LocalCopy {
  readonly #folder = mkdtempSync(join(tmpdir(), "stagewire-"));
  readonly #forget = removeOnExit(this.#folder);
  #files = 0;

  /** The same folder, but each file and each listing of a bucket is fetched only once. So is each failure. */
  of(source: Directory): Directory {
    if (!isBucket(source)) return source;
    const local = folderReader(this.#folder) as Required<Reader>;
    // A number for a name, since a disk may not take or tell apart the names of a bucket.
    const fetched = memoized(async (path: string): Promise<string> => {
      const name = String(++this.#files);
      await writeFile(join(this.#folder, name), piecesOf(source, path), { mode: PRIVATE_MODES.file });
      return name;
    });
    const reader: Reader = {
      read: async (path, maxBytes) => {
        const { size } = await stat(join(this.#folder, await fetched(path)));
        if (size > maxBytes) throw tooLarge(path, size, maxBytes);
        return local.read(await fetched(path), maxBytes);
      },
      async *stream(path) {
        yield* local.stream(await fetched(path));
      },
      digest: async (path) => local.digest(await fetched(path)),
      seek: async (path) => local.seek(await fetched(path)),
      list: memoized((path: string) => source.list(path)),
    };
    return readOnly(reader, source.location);
  }

  remove(): void {
    rmSync(this.#folder, { recursive: true, force: true });
    this.#forget();
  }
}
