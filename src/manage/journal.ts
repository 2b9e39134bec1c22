// Reads the journal of an open run, and tells whether the process that writes the run is still alive.
import { readFileSync } from "node:fs";
import { OPEN_FORMAT, type OpenFileNote, type OpenHeader, writerState } from "../record/index.js";
import { codeOf } from "../util/index.js";

export interface ParsedJournal {
  header: OpenHeader;
  notes: OpenFileNote[];
}

/** `undefined` if the journal is missing or has no complete header. */
export function readJournal(path: string): ParsedJournal | undefined {
  const [header, ...notes] = linesOf(path).flatMap((line) => {
    try {
      return [JSON.parse(line) ?? {}];
    } catch {
      // A kill can leave half a line.
      return [];
    }
  });
  const lists = [header?.declared_stages, header?.optional_stages];
  const isHeader = header?.format === OPEN_FORMAT && header.writer?.pid > 0 && lists.every(Array.isArray);
  return isHeader ? { header, notes } : undefined;
}

function linesOf(path: string): string[] {
  try {
    return readFileSync(path, "utf8").split("\n");
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
    throw error;
  }
}

/** A writer that has abandoned the run counts as dead. */
export function stateOfWriter({ header, notes }: ParsedJournal): ReturnType<typeof writerState> {
  return notes.some((note) => note.abandoned) ? "dead" : writerState(header.writer);
}
