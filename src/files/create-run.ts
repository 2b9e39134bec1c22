import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { codeOf } from "../util/index.js";
import { tryToRemove } from "./disk.js";
import { createRunFolder } from "./folder-writer.js";
import { PRIVATE_MODES } from "./modes.js";
import { markNewOnDisk } from "./new-runs.js";
import { type Encryption, keyFileOf, prepareKeys } from "./packed/encrypt.js";
import { ARCHIVE_SUFFIX, canBePacked } from "./packed/names.js";
import { createRunArchive, hasArchive } from "./packed/writer.js";
import type { RunWriter } from "./run-writer.js";

/** Begins the run `dir`, with `header` in its journal. `undefined` if a folder, an archive or a key already has its id. */
export function createRun(
  dir: string,
  header: string,
  how: { packed: boolean; durable: boolean; encrypt?: Encryption },
): RunWriter | undefined {
  const packed = how.packed && canBePacked(basename(dir));
  if (!packed && hasArchive(dir)) return undefined;
  if (how.encrypt) {
    if (existsSync(keyFileOf(dir, how.encrypt))) return undefined;
    prepareKeys(dir, how.encrypt);
  }
  const create = packed ? createRunArchive : createRunFolder;
  let writer: RunWriter | undefined;
  try {
    writer = create(dir, header, how.durable, how.encrypt);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || existsSync(dirname(dir))) throw error;
    mkdirSync(dirname(dir), { recursive: true, mode: PRIVATE_MODES.folder });
    writer = create(dir, header, how.durable, how.encrypt);
  }
  // Only now, since `seal` clears the marker of a run that is not there.
  if (writer) markNewOnDisk(dir, how.durable);
  return writer;
}

/** Removes a run that has no manifest, and so no key either. */
export function removeUnfinishedRun(dir: string): void {
  for (const suffix of ["", ARCHIVE_SUFFIX.plain, ARCHIVE_SUFFIX.journal]) tryToRemove(dir + suffix);
}
