// Reads the journal of an open run, and tells whether the process that writes the run is still alive.
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { ARCHIVE_SUFFIX } from "../files/index.js";
import { RECORDS_FOLDER } from "../format/index.js";
import { journalLines } from "../read/index.js";
import { OPEN_FORMAT, type OpenFileNote, type OpenHeader, writerState } from "../record/index.js";
import { codeOf } from "../util/index.js";

export interface ParsedJournal {
  header: OpenHeader;
  notes: OpenFileNote[];
  /** When its writer last added to the journal or the run, in milliseconds. */
  lastWrite: number;
}

/** `undefined` if the journal is missing or has no complete header. */
export function readJournal(path: string): ParsedJournal | undefined {
  const [header, ...notes] = journalLines(textOf(path)) as unknown as [OpenHeader?, ...OpenFileNote[]];
  const lists = [header?.declared_stages, header?.optional_stages];
  const isHeader = header?.format === OPEN_FORMAT && header.writer?.pid > 0 && lists.every(Array.isArray);
  return isHeader ? { header, notes, lastWrite: lastWrite(path) } : undefined;
}

function lastWrite(journal: string): number {
  const records = journal.endsWith(ARCHIVE_SUFFIX.journal)
    ? journal.slice(0, -ARCHIVE_SUFFIX.journal.length) + ARCHIVE_SUFFIX.plain
    : join(dirname(journal), RECORDS_FOLDER);
  return Math.max(...[journal, records].map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0));
}

function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return "";
    throw error;
  }
}

/** A writer that has abandoned the run counts as dead. */
export function stateOfWriter({ header, notes, lastWrite }: ParsedJournal): ReturnType<typeof writerState> {
  return notes.some((note) => note.abandoned) ? "dead" : writerState(header.writer, lastWrite);
}
