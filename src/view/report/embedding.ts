import { mapAhead, type OnProgress, ReadError, type Reader } from "../../files/index.js";
import { ARTIFACTS_FOLDER, KEPT_FOLDER } from "../../format/index.js";
import { type Embedded, REPORT_FORMAT } from "./embedded.js";

const MiB = 2 ** 20;

const EMBED_LIMITS = {
  /** One artifact. */
  fileBytes: 8 * MiB,
  /** All artifacts. */
  artifactBytes: 48 * MiB,
  /** Records, proofs and batches, which a page cannot do without. */
  recordBytes: 128 * MiB,
} as const;

/** The path of an artifact or a kept input: in a run, in a store, or in a pack. */
const ARTIFACT = new RegExp(`^([^/]+/){0,2}(${ARTIFACTS_FOLDER}|${KEPT_FOLDER})/`);

/** Decides which files fit in a page. */
export class PageRoom {
  #forArtifacts: number = EMBED_LIMITS.artifactBytes;
  #forRecords: number = EMBED_LIMITS.recordBytes;

  /** The file as the page holds it. `bytes` is undefined for a file that was too large to read. */
  admit(path: string, bytes: Uint8Array | undefined): Embedded["files"][number] {
    if (bytes === undefined || bytes.length > (ARTIFACT.test(path) ? this.#forArtifacts : this.#forRecords)) {
      if (!ARTIFACT.test(path)) this.#forRecords = -1;
      return [path, null];
    }
    if (ARTIFACT.test(path)) this.#forArtifacts -= bytes.length;
    else this.#forRecords -= bytes.length;
    return [path, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64")];
  }

  /** Whether the records alone are too many for one page. */
  get isExceeded(): boolean {
    return this.#forRecords < 0;
  }
}

/** Gathers the files of a report, leaving out the artifacts that do not fit. */
export class Embedding {
  readonly #files: Embedded["files"] = [];
  readonly #room = new PageRoom();

  add(path: string, bytes: Uint8Array | undefined): void {
    this.#files.push(this.#room.admit(path, bytes));
  }

  /** Undefined if the records alone are too many for one page. */
  result(): Embedded | undefined {
    return this.#room.isExceeded ? undefined : { format: REPORT_FORMAT, files: this.#files };
  }
}

/** A file to copy: where it is to stand, and where it is read from. */
export interface PlannedFile {
  path: string;
  /** The file is the path `from` of this reader. */
  reader: Reader;
  from: string;
}

/** Lists the files of one run or batch when their turn is near, so that those of a whole store are never held. */
export type FileGroup = () => Promise<PlannedFile[]>;

/** Enough to hide a bucket's latency. */
const READ_AHEAD = 8;

/** The files in order, each with its bytes unless it is too large to embed. */
export async function* readEach(
  groups: readonly FileGroup[],
  onProgress?: OnProgress,
): AsyncIterable<PlannedFile & { bytes?: Uint8Array }> {
  async function read(file: PlannedFile): Promise<PlannedFile & { bytes?: Uint8Array }> {
    if (file.path.endsWith("/")) return { ...file, bytes: new Uint8Array() };
    try {
      const limit = ARTIFACT.test(file.path) ? EMBED_LIMITS.fileBytes : EMBED_LIMITS.recordBytes;
      return { ...file, bytes: await file.reader.read(file.from, limit) };
    } catch (error) {
      if (error instanceof ReadError && error.code === "too-large") return file;
      throw error;
    }
  }
  let [done, listed, groupsListed] = [0, 0, 0];
  for await (const files of mapAhead(groups, (list) => list())) {
    listed += files.length;
    // An estimate until the last group is listed.
    const total = Math.round((listed * groups.length) / ++groupsListed);
    for await (const file of mapAhead(files, read, READ_AHEAD)) {
      onProgress?.(done++, total);
      yield file;
    }
  }
}
