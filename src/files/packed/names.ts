// The files of a packed run. See docs/formats.md.
import {
  ANCHORS_FOLDER,
  ARTIFACTS_FOLDER,
  isRunName,
  KEPT_FOLDER,
  RECORDS_FOLDER,
  SIGNATURES_FOLDER,
} from "../../format/index.js";

/** The suffixes after the run's id, in the order in which the files are created. */
export const ARCHIVE_SUFFIX = {
  /** The journal, like `OPEN.jsonl` in a run's folder. It is removed once the archive has its final form. */
  journal: ".tar.open",
  plain: ".tar",
  draft: ".tar.br.tmp",
  compressed: ".tar.br",
  /** In place of the compressed form: an age file without its header, which is the run's key. */
  encrypted: ".tar.br.age",
} as const;

/** The forms in which a run can be read. */
export const ARCHIVE_FORMS = [ARCHIVE_SUFFIX.compressed, ARCHIVE_SUFFIX.plain, ARCHIVE_SUFFIX.encrypted];

/** Inside a run, `artifacts.tar` must not pass for the folder that other verifiers look for. */
const PARTS_OF_A_RUN = new Set([RECORDS_FOLDER, ARTIFACTS_FOLDER, KEPT_FOLDER, SIGNATURES_FOLDER, ANCHORS_FOLDER]);

export function canBePacked(id: string): boolean {
  return isRunName(id) && !PARTS_OF_A_RUN.has(id);
}

/** The run that a file of this name holds, if it is named like an archive. */
export function idOfArchive(name: string): string | undefined {
  const suffix = ARCHIVE_FORMS.find((form) => name.endsWith(form));
  const id = suffix ? name.slice(0, -suffix.length) : undefined;
  return id !== undefined && canBePacked(id) ? id : undefined;
}
