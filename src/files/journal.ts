// The file that a run's notes are appended to.
import { closeSync, fsyncSync, openSync, writeFileSync } from "node:fs";
import { codeOf } from "../util/index.js";
import { PRIVATE_MODES } from "./modes.js";
import type { RunWriter } from "./run-writer.js";

const { nextTick } = process;
const { setTimeout } = globalThis;
const RETRY_MILLISECONDS = 250;

/**
 * Each async stage call adds a note, so the last journal used stays open for one tick. Only one does, to save
 * descriptors.
 */
let open: { journal: Journal; descriptor: number } | undefined;

export class Journal {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  add(line: string, flush: boolean): void {
    if (open?.journal !== this) {
      closeJournal();
      open = { journal: this, descriptor: openSync(this.#path, "a", PRIVATE_MODES.file) };
      nextTick(closeJournal);
    }
    writeFileSync(open.descriptor, `${line}\n`);
    if (flush) fsyncSync(open.descriptor);
  }
}

function closeJournal(): void {
  const descriptor = open?.descriptor;
  open = undefined;
  try {
    if (descriptor !== undefined) closeSync(descriptor);
  } catch {
    // A file system that fails here fails the next record too, and that is reported.
  }
}

/**
 * Says that the writer has given the run up, though its process lives on. The fault that ended the run may stop this
 * note too, so it is tried until it is written.
 */
export function noteAbandoned(writer: Pick<RunWriter, "note">): void {
  try {
    // The last write may have left half a line.
    writer.note(`\n${JSON.stringify({ abandoned: true })}`);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") setTimeout(noteAbandoned, RETRY_MILLISECONDS, writer).unref();
  }
}
