// Writes a pack's zip. zip.js, which reads it, would hold 5 KB for each entry until the end.
import { writeFileSync } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { ZipArchiveEntry, ZipArchiveOutputStream } from "compress-commons";
import { foldedPath, isPlainPath, ZIP_LIMITS } from "../../files/index.js";
import { asBuffer } from "../../redact/index.js";
import { AuditError } from "../errors.js";

export interface ZipFile {
  /**
   * A path that ends in a slash is an empty folder. A file that is too large to hold is streamed, and is compressed
   * only if its `size` is given.
   */
  add(path: string, content: Uint8Array | AsyncIterable<Uint8Array>, size?: number): Promise<void>;
  close(): Promise<void>;
}

/** The earliest time that a zip can hold. A fixed time makes packs reproducible byte for byte. */
const EPOCH = new Date("1980-01-01T00:00:00Z");
const METHOD = { stored: 0, deflated: 8 };
const LEVEL = { none: 0, usual: 6 };
/** Compressing a smaller file saves less than its zip headers take. */
const LEAST_COMPRESSED_BYTES = 512;
/** Small entries are gathered into writes of this size. */
const WRITE_BYTES = 2 ** 18;

/** Writes only what `zipReader` accepts. */
export function zipWriter(file: FileHandle): ZipFile {
  const seen = new Set<string>();
  // The library reads these settings again for each entry.
  const zlib = { level: LEVEL.usual };
  const zip = new ZipToFile(file.fd, { zlib });
  let unpacked = 0;

  function admit(path: string): void {
    if (!isPlainPath(path) || seen.has(foldedPath(path))) {
      const problem = "would not unpack to a file of its own on Windows or macOS. Rename or remove it";
      throw new AuditError("unpackable", `${JSON.stringify(path)} ${problem}.`);
    }
    if (seen.add(foldedPath(path)).size > ZIP_LIMITS.entries) {
      throw new AuditError("unpackable", `A pack holds at most ${ZIP_LIMITS.entries} files. Take fewer runs.`);
    }
  }

  /** False if compressing a file of this size could trip the reader's limit against zip bombs. */
  function mayCompress(size: number): boolean {
    return size <= ZIP_LIMITS.freeBytes + ZIP_LIMITS.ratio * zip.offset - unpacked;
  }

  return {
    async add(path, content, size = content instanceof Uint8Array ? content.length : Infinity) {
      admit(path.replace(/\/$/, ""));
      const entry = new ZipArchiveEntry(path);
      const isHeld = content instanceof Uint8Array;
      entry.setTime(EPOCH);
      entry.setUnixMode(path.endsWith("/") ? 0o755 : 0o644);
      // A stream is deflated even at level 0, since a reader that streams, such as Java's, cannot otherwise find its end.
      entry.setMethod(isHeld && size < LEAST_COMPRESSED_BYTES ? METHOD.stored : METHOD.deflated);
      zlib.level = mayCompress(size) ? LEVEL.usual : LEVEL.none;
      await zip.append(entry, isHeld ? asBuffer(content) : Readable.from(content));
      unpacked += entry.getSize();
    },
    async close() {
      zip.finish();
      zip.flush();
      await file.sync();
    },
  };
}

/** Takes the library's many small writes straight to a file. A stream would queue all those of the zip's directory. */
class ZipToFile extends ZipArchiveOutputStream {
  readonly #descriptor: number;
  readonly #waiting: Buffer[] = [];
  #flushed = 0;
  #failure: unknown;

  constructor(descriptor: number, options: { zlib: { level: number } }) {
    super(options);
    this.#descriptor = descriptor;
  }

  async append(entry: ZipArchiveEntry, source: Buffer | Readable): Promise<void> {
    await promisify(this.entry).call(this, entry, source);
    if (this.#failure) throw this.#failure;
  }

  /** Never throws, since it is called from a stream's events. */
  override write(piece: Buffer | string): boolean {
    const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
    this.offset += bytes.length;
    this.#waiting.push(bytes);
    try {
      if (this.offset - this.#flushed >= WRITE_BYTES) this.flush();
    } catch (error) {
      this.#failure = error;
    }
    return true;
  }

  flush(): void {
    const bytes = Buffer.concat(this.#waiting.splice(0));
    this.#flushed = this.offset;
    if (this.#failure) throw this.#failure;
    writeFileSync(this.#descriptor, bytes);
  }
}
