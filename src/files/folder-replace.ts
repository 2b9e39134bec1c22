// Puts a second copy of an open run's files in the place of the first. A folder cannot be replaced in one step, so the
// order is chosen such that a killed process leaves a sound open run, and `recover` can finish the work.
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { ARTIFACTS_FOLDER, KEPT_FOLDER, RECORDS_FOLDER } from "../format/index.js";
import { flushFolder } from "./disk.js";

/** The copy, while it is being written. */
export const DRAFT_FOLDER = "rewriting.tmp";
/** The copy, once it is whole. From then on it is the run. */
const WHOLE_FOLDER = "rewritten.tmp";

const remove = (path: string): void => rmSync(path, { recursive: true, force: true });

export function replaceByDraft(dir: string, mode: number): void {
  // `finishReplacing` takes a folder that the copy lacks for one that it has moved already.
  mkdirSync(`${dir}/${DRAFT_FOLDER}/${KEPT_FOLDER}`, { recursive: true, mode });
  flushFolder(`${dir}/${DRAFT_FOLDER}`);
  renameSync(`${dir}/${DRAFT_FOLDER}`, `${dir}/${WHOLE_FOLDER}`);
  finishReplacing(dir);
}

/** Moves a whole copy into place, and drops one that is not whole. It may be repeated after a kill at any step. */
export function finishReplacing(dir: string): void {
  const copy = `${dir}/${WHOLE_FOLDER}`;
  function retire(folder: string): void {
    if (existsSync(`${dir}/${folder}`)) renameSync(`${dir}/${folder}`, `${copy}/old-${folder}`);
  }
  if (existsSync(`${copy}/${RECORDS_FOLDER}`)) {
    flushFolder(dir);
    // The records leave first and arrive last, so that none ever lists a file of the other copy.
    retire(RECORDS_FOLDER);
    for (const folder of [ARTIFACTS_FOLDER, KEPT_FOLDER, RECORDS_FOLDER]) {
      if (!existsSync(`${copy}/${folder}`)) continue;
      retire(folder);
      renameSync(`${copy}/${folder}`, `${dir}/${folder}`);
    }
    flushFolder(dir);
  }
  remove(copy);
  remove(`${dir}/${DRAFT_FOLDER}`);
}
