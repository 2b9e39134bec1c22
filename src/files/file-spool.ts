// Temporary files for content that is too large for memory. A stage may have thousands, so none has a descriptor of its own.
import { closeSync, openSync, readSync, renameSync, unlinkSync, writeFileSync } from "node:fs";
import { tryToRemove, withOpenFile, writeAt } from "./disk.js";
import { PRIVATE_MODES } from "./modes.js";
import type { Spool } from "./run-writer.js";

/** A file that is renamed into place with its record. */
export class FileSpool implements Spool {
  readonly #path: string;
  #end = 0;
  #isGone = false;

  constructor(path: string, mode: number) {
    writeFileSync(path, "", { flag: "wx", mode });
    this.#path = path;
  }

  write(bytes: Uint8Array): void {
    this.#end = withOpenFile(this.#path, "r+", (descriptor) => writeAt(descriptor, [bytes], this.#end));
  }

  read(buffer: Uint8Array, position: number): number {
    return withOpenFile(this.#path, "r", (descriptor) => readSync(descriptor, buffer, 0, buffer.length, position));
  }

  moveTo(path: string): void {
    renameSync(this.#path, path);
    this.#isGone = true;
  }

  discard(): void {
    if (!this.#isGone) tryToRemove(this.#path);
    this.#isGone = true;
  }
}

/** Where one write to a spool lies in the shared file. */
interface Extent {
  start: number;
  length: number;
}

/**
 * One file for all the spools that will be copied into an archive. It has no name, so a killed process leaves nothing
 * behind, and it is open only while some spool is in use.
 */
export class SharedSpoolFile {
  readonly #path: string;
  readonly #spools = new Set<Spool>();
  #descriptor: number | undefined;
  #end = 0;

  constructor(path: string) {
    this.#path = path;
  }

  openSpool(): Spool {
    if (this.#descriptor === undefined) {
      this.#descriptor = openSync(this.#path, "wx+", PRIVATE_MODES.file);
      unlinkSync(this.#path);
    }
    const extents: Extent[] = [];
    const spool: Spool = {
      write: (bytes) => void extents.push(this.#append(this.#descriptorFor(spool), bytes)),
      read: (buffer, position) => readExtents(this.#descriptorFor(spool), extents, buffer, position),
      discard: () => {
        if (this.#spools.delete(spool) && this.#spools.size === 0) this.close();
      },
    };
    this.#spools.add(spool);
    return spool;
  }

  close(): void {
    const descriptor = this.#descriptor;
    this.#spools.clear();
    this.#descriptor = undefined;
    this.#end = 0;
    try {
      if (descriptor !== undefined) closeSync(descriptor);
    } catch {
      // Nothing in the file is needed any more.
    }
  }

  #append(descriptor: number, bytes: Uint8Array): Extent {
    const extent = { start: this.#end, length: bytes.length };
    this.#end = writeAt(descriptor, [bytes], this.#end);
    return extent;
  }

  #descriptorFor(spool: Spool): number {
    if (this.#descriptor === undefined || !this.#spools.has(spool)) throw new Error("the spool is closed");
    return this.#descriptor;
  }
}

function readExtents(descriptor: number, extents: Extent[], buffer: Uint8Array, position: number): number {
  let [filled, toSkip] = [0, position];
  for (const { start, length } of extents) {
    const wanted = Math.min(length - toSkip, buffer.length - filled);
    if (wanted > 0) filled += readSync(descriptor, buffer, filled, wanted, start + toSkip);
    toSkip = Math.max(0, toSkip - length);
  }
  return filled;
}
