// Writes a run as a folder of files.
import { fsyncSync, linkSync, mkdirSync, readSync, renameSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ARTIFACTS_FOLDER, MANIFEST_FILE, OPEN_FILE, RECORDS_FOLDER } from "../format/index.js";
import { codeOf } from "../util/index.js";
import { flushFolder, tryToRemove, withOpenFile } from "./disk.js";
import { FileSpool } from "./file-spool.js";
import { DRAFT_FOLDER, replaceByDraft } from "./folder-replace.js";
import { Journal } from "./journal.js";
import { type FileModes, modesIn } from "./modes.js";
import type { FileContent, NewFile, RunWriter, Spool } from "./run-writer.js";

const PENDING_FILE = "pending.tmp";
const COPY_BYTES = 2 ** 20;

/** Making the folder is what claims the run's id. `undefined` if another run has it. `header` begins the journal. */
export function createRunFolder(dir: string, header: string, durable: boolean): RunWriter | undefined {
  const modes = modesIn(dirname(dir));
  try {
    mkdirSync(dir, modes.folder);
  } catch (error) {
    if (codeOf(error) === "EEXIST") return undefined;
    throw error;
  }
  writeFileSync(`${dir}/${OPEN_FILE}`, `${header}\n`, { flush: durable, mode: modes.file });
  return new FolderWriter(dir, durable, modes);
}

/** For the folder of a new run, or of one that was left open. */
export class FolderWriter implements RunWriter {
  readonly #dir: string;
  readonly #durable: boolean;
  readonly #modes: FileModes;
  readonly #journal: Journal;
  readonly #folders = new Set(["."]);
  readonly #spools: FileSpool[] = [];
  #hasManifest = false;

  constructor(dir: string, durable: boolean, modes = modesIn(dirname(dir))) {
    this.#dir = dir;
    this.#modes = modes;
    this.#durable = durable;
    this.#journal = new Journal(this.#path(OPEN_FILE));
    for (const folder of [RECORDS_FOLDER, ARTIFACTS_FOLDER]) this.#makeFolder(folder);
    this.#flushFolders([".", ".."]);
  }

  note(line: string, hint = false): void {
    this.#journal.add(line, this.#durable && !hint);
  }

  openSpool(): Spool {
    const spool = new FileSpool(this.#path(`spool-${this.#spools.length + 1}.tmp`), this.#modes.file);
    this.#spools.push(spool);
    return spool;
  }

  commit(files: readonly NewFile[]): void {
    const last = files.at(-1) as NewFile;
    const added: string[] = [];
    try {
      for (const file of files) {
        const folder = file.content ? dirname(file.name) : file.name;
        if (!this.#folders.has(folder)) added.push(this.#makeFolder(folder));
        const name = file === last ? PENDING_FILE : file.name;
        added.push(name);
        if (file.content) this.#write(name, file.content, file.sameAs);
      }
      this.#flushFolders(added.map(dirname));
      renameSync(this.#path(PENDING_FILE), this.#path(last.name));
      added.push(last.name);
      this.#flushFolders([dirname(last.name)]);
    } catch (error) {
      for (const name of added) this.#takeBack(name);
      throw error;
    }
    this.#hasManifest ||= last.name === MANIFEST_FILE;
  }

  read(name: string, buffer: Uint8Array, position: number): number {
    return withOpenFile(this.#path(name), "r", (descriptor) =>
      readSync(descriptor, buffer, 0, buffer.length, position),
    );
  }

  replace(fill: (copy: RunWriter) => void): void {
    const draft = this.#path(DRAFT_FOLDER);
    try {
      mkdirSync(draft, this.#modes.folder);
      fill(new FolderWriter(draft, this.#durable, this.#modes));
      replaceByDraft(this.#dir, this.#modes.folder);
    } finally {
      tryToRemove(draft);
    }
  }

  close(): undefined {
    for (const spool of this.#spools.splice(0)) spool.discard();
    this.#folders.clear();
    try {
      if (this.#hasManifest) unlinkSync(this.#path(OPEN_FILE));
    } catch {
      // The manifest is what closes a run.
    }
  }

  #makeFolder(folder: string): string {
    try {
      // Not recursive: a run whose folder was removed must not make it again.
      mkdirSync(this.#path(folder), this.#modes.folder);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
    this.#folders.add(folder);
    return folder;
  }

  #write(name: string, content: FileContent, sameAs: string | undefined): void {
    const path = this.#path(name);
    if ("spool" in content && content.spool instanceof FileSpool) content.spool.moveTo(path);
    else if (!(sameAs && tryToLink(this.#path(sameAs), path))) {
      if ("bytes" in content) writeFileSync(path, content.bytes, { mode: this.#modes.file });
      else copyToFile(content.spool, path, this.#modes.file);
    }
    if (this.#durable) withOpenFile(path, "r+", fsyncSync);
  }

  #takeBack(name: string): void {
    this.#folders.delete(name);
    tryToRemove(this.#path(name));
  }

  #flushFolders(folders: readonly string[]): void {
    if (this.#durable) for (const folder of new Set(folders)) flushFolder(this.#path(folder));
  }

  #path(name: string): string {
    return `${this.#dir}/${name}`;
  }
}

function copyToFile(spool: Spool, path: string, mode: number): void {
  const buffer = Buffer.allocUnsafe(COPY_BYTES);
  for (let at = 0, read = spool.read(buffer, 0); read > 0; at += read, read = spool.read(buffer, at))
    writeFileSync(path, buffer.subarray(0, read), { flag: at === 0 ? "w" : "a", mode });
}

/** Not every file system has hard links, and each caps their number. */
function tryToLink(existing: string, path: string): boolean {
  try {
    linkSync(existing, path);
    return true;
  } catch {
    return false;
  }
}
