// Writes a run as one tar that grows by a record at a time.
import {
  accessSync,
  existsSync,
  fdatasyncSync,
  ftruncateSync,
  readSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { ARTIFACTS_FOLDER, MANIFEST_FILE, RECORDS_FOLDER } from "../../format/index.js";
import { codeOf } from "../../util/index.js";
import { flushFolder, tryToRemove, withOpenFile, writeAt } from "../disk.js";
import { SharedSpoolFile } from "../file-spool.js";
import { Journal, noteAbandoned } from "../journal.js";
import { modesIn } from "../modes.js";
import type { NewFile, RunWriter, Spool } from "../run-writer.js";
import { encryptArchive, finishArchive } from "./compress.js";
import { type Encryption, encryptionNote } from "./encrypt.js";
import { ARCHIVE_SUFFIX } from "./names.js";
import { paddingOf, TAR_BLOCK, tarHeader } from "./tar-header.js";
import type { TarEntry } from "./tar-index.js";

const COPY_BYTES = 2 ** 20;
const END_OF_ARCHIVE = new Uint8Array(2 * TAR_BLOCK);
/** Other verifiers look for both, even in a run with no output. */
const FIRST_ENTRIES: NewFile[] = [{ name: RECORDS_FOLDER }, { name: ARTIFACTS_FOLDER }];

/** Making the journal is what claims the run's id. `undefined` if another run has it. */
export function createRunArchive(
  dir: string,
  header: string,
  durable: boolean,
  encrypt?: Encryption,
): RunWriter | undefined {
  const journal = dir + ARCHIVE_SUFFIX.journal;
  const mode = modesIn(dirname(dir)).file;
  try {
    // `recover` can take the header from the first record, so only the recipients need a flush.
    const lines = encrypt ? `${header}\n${encryptionNote(encrypt)}\n` : `${header}\n`;
    writeFileSync(journal, lines, { flag: "wx", mode, flush: durable && encrypt !== undefined });
    if (existsSync(dir) || hasArchive(dir)) return void unlinkSync(journal);
    writeFileSync(dir + ARCHIVE_SUFFIX.plain, "", { mode });
  } catch (error) {
    if (codeOf(error) === "EEXIST") return undefined;
    if (!hasArchive(dir)) tryToRemove(journal);
    throw error;
  }
  if (durable) flushFolder(dirname(dir));
  return new ArchiveWriter(dir, durable, undefined, encrypt);
}

/** Looks for the plain tar first, since that is removed only after the compressed one exists. */
export function hasArchive(dir: string): boolean {
  return existsSync(dir + ARCHIVE_SUFFIX.plain) || hasFinalArchive(dir);
}

export function hasFinalArchive(dir: string): boolean {
  return existsSync(dir + ARCHIVE_SUFFIX.compressed) || existsSync(dir + ARCHIVE_SUFFIX.encrypted);
}

/** It opens the file for each write, so that an open run holds no descriptor and notices a removed folder. */
export class ArchiveWriter implements RunWriter {
  readonly #dir: string;
  #file: string;
  readonly #durable: boolean;
  readonly #encrypt: Encryption | undefined;
  readonly #journal: Journal;
  readonly #earlier: ReadonlyMap<string, TarEntry> | undefined;
  readonly #places = new Map<string, { start: number; length: number }>();
  readonly #spools: SharedSpoolFile;
  /** Where the last whole commit ends. */
  #end: number;
  /** Whether a failed commit may have left bytes past that. */
  #isTorn: boolean;
  #hasManifest: boolean;

  /** `written` is for an archive that was left open: its whole entries. What lies past them is dropped. */
  constructor(dir: string, durable: boolean, written?: ReadonlyMap<string, TarEntry>, encrypt?: Encryption) {
    this.#encrypt = encrypt;
    this.#dir = dir;
    this.#file = dir + ARCHIVE_SUFFIX.plain;
    this.#durable = durable;
    this.#journal = new Journal(dir + ARCHIVE_SUFFIX.journal);
    this.#spools = new SharedSpoolFile(`${this.#file}.spool-1.tmp`);
    this.#earlier = written;
    this.#end = [...(written?.values() ?? [])].at(-1)?.end ?? 0;
    this.#isTorn = written !== undefined;
    this.#hasManifest = written?.has(MANIFEST_FILE) ?? false;
  }

  note(line: string, hint = false): void {
    this.#journal.add(line, this.#durable && !hint);
  }

  openSpool(): Spool {
    return this.#spools.openSpool();
  }

  commit(files: readonly NewFile[]): void {
    const entries = this.#end === 0 ? FIRST_ENTRIES.concat(files) : files;
    const hasManifest = this.#hasManifest || files.at(-1)?.name === MANIFEST_FILE;
    // No flush is needed from the manifest on: the manifest counts only once `close` has written and flushed the tar's
    // end.
    this.#append((descriptor) => this.#writeEntries(descriptor, entries), this.#durable && !hasManifest);
    this.#hasManifest = hasManifest;
  }

  read(name: string, buffer: Uint8Array, position: number): number {
    const { start, length } = this.#places.get(name) ?? { start: 0, length: 0 };
    const wanted = Math.max(0, Math.min(buffer.length, length - position));
    return withOpenFile(this.#file, "r", (descriptor) => readSync(descriptor, buffer, 0, wanted, start + position));
  }

  replace(fill: (copy: RunWriter) => void): void {
    const copy = new ArchiveWriter(this.#dir, false);
    copy.#file = this.#dir + ARCHIVE_SUFFIX.draft;
    try {
      writeFileSync(copy.#file, "", { mode: modesIn(dirname(this.#dir)).file });
      fill(copy);
      if (this.#durable) withOpenFile(copy.#file, "r+", fdatasyncSync);
      // This throws if the run was erased meanwhile, so that it does not come back.
      accessSync(this.#file);
      renameSync(copy.#file, this.#file);
    } finally {
      tryToRemove(copy.#file);
    }
    this.#end = copy.#end;
    this.#places.clear();
    for (const [name, place] of copy.#places) this.#places.set(name, place);
    if (this.#durable) flushFolder(dirname(this.#dir));
  }

  /** The run is closed on disk when this returns. The promise waits for its compression. */
  async close(): Promise<void> {
    this.#spools.close();
    this.#places.clear();
    if (!this.#hasManifest) return;
    try {
      this.#append((descriptor) => writeAt(descriptor, [END_OF_ARCHIVE], this.#end), this.#durable);
      if (this.#encrypt) return await encryptArchive(this.#dir, this.#end, this.#durable, this.#encrypt);
    } catch (error) {
      noteAbandoned(this);
      throw error;
    }
    await finishArchive(this.#dir, this.#end, this.#durable);
  }

  /** `write` returns the position at which the archive now ends. */
  #append(write: (descriptor: number) => number, flush: boolean): void {
    withOpenFile(this.#file, "r+", (descriptor) => {
      if (this.#isTorn) ftruncateSync(descriptor, this.#end);
      try {
        const end = write(descriptor);
        if (flush) fdatasyncSync(descriptor);
        this.#end = end;
        this.#isTorn = false;
      } catch (error) {
        this.#isTorn = true;
        ftruncateSync(descriptor, this.#end);
        throw error;
      }
    });
  }

  /** Equal bytes are written again: a reader refuses links, and compression finds the repeats. */
  #writeEntries(descriptor: number, files: readonly NewFile[]): number {
    let written = this.#end;
    let end = this.#end;
    const pieces: Uint8Array[] = [];
    const flush = (): void => {
      written = writeAt(descriptor, pieces.splice(0), written);
    };
    for (const { name, content } of files) {
      if (this.#earlier?.has(`${name}/`)) continue;
      const length = content === undefined ? 0 : "bytes" in content ? content.bytes.length : content.length;
      const header = tarHeader(content ? name : `${name}/`, length);
      pieces.push(header);
      if (content && "bytes" in content) pieces.push(content.bytes);
      else if (content) {
        flush();
        written = copySpool(content, descriptor, written);
      }
      pieces.push(END_OF_ARCHIVE.subarray(0, paddingOf(length)));
      this.#places.set(name, { start: end + header.length, length });
      end += header.length + length + paddingOf(length);
      // Bytes that are read on demand must not all be in memory at once.
      if (end - written > COPY_BYTES) flush();
    }
    flush();
    return end;
  }
}

function copySpool({ spool, length }: { spool: Spool; length: number }, descriptor: number, start: number): number {
  const buffer = Buffer.allocUnsafe(Math.min(COPY_BYTES, length));
  let at = start;
  for (let read = spool.read(buffer, 0); read > 0; read = spool.read(buffer, at - start)) {
    at = writeAt(descriptor, [buffer.subarray(0, read)], at);
  }
  return at;
}
