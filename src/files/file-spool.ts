import { closeSync, openSync, readSync, renameSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import type { Spool } from "./run-writer.js";

/** A temporary file for content that is too large for memory. It is renamed or copied into place with its record. */
export class FileSpool implements Spool {
  readonly #path: string;
  #descriptor: number | undefined;

  constructor(path: string, mode: number) {
    this.#descriptor = openSync(path, "wx+", mode);
    this.#path = path;
  }

  write(bytes: Uint8Array): void {
    writeFileSync(this.#open(), bytes);
  }

  read(buffer: Uint8Array, position: number): number {
    return readSync(this.#open(), buffer, 0, buffer.length, position);
  }

  /** Unlinks a spool that will be copied. Its descriptor stays open, and a killed process leaves no file behind. */
  unname(): void {
    unlinkSync(this.#path);
  }

  moveTo(path: string): void {
    closeSync(this.#open());
    this.#descriptor = undefined;
    renameSync(this.#path, path);
  }

  /** Harmless after `moveTo`: nothing is left under the temporary name. */
  discard(): void {
    const descriptor = this.#descriptor;
    this.#descriptor = undefined;
    try {
      if (descriptor !== undefined) closeSync(descriptor);
      rmSync(this.#path, { force: true });
    } catch {
      // A leftover temporary file is under no digest, and the fault that caused it is reported elsewhere.
    }
  }

  #open(): number {
    if (this.#descriptor === undefined) throw new Error("the spool is closed");
    return this.#descriptor;
  }
}
