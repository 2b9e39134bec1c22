// The numbered files in signatures/ and anchors/. No digest covers them, so each is checked by itself.

import { isLitter, ReadError, type Reader } from "../files/index.js";
import { ANCHORS_FOLDER, isNumberedName, parseEvidence, SIGNATURES_FOLDER } from "../format/index.js";
import { isPlainObject } from "../util/index.js";

const MAX_SIDE_FILES = 1000;
const MAX_FILE_BYTES = 128 * 1024;

/** `unreadable`: it could not be fetched, as from an archive tier, so nothing is known of it. */
type Problem = { problem: string; unreadable?: boolean };
type Parsed = { content: Record<string, unknown> } | Problem;
export type SideFile = { path: string } & Parsed;

/** The signatures and anchors that are stored in a folder, such as a batch's. */
export function sideFilesIn(folder: Reader): Record<"signatures" | "anchors", () => Promise<SideFile[]>> {
  return {
    signatures: () => readSideFiles(folder, SIGNATURES_FOLDER),
    anchors: () => readSideFiles(folder, ANCHORS_FOLDER),
  };
}

/** In the order in which they were written. */
export async function readSideFiles(reader: Reader, folder: string): Promise<SideFile[]> {
  const listed = (await reader.list(folder).catch(problemOf)) ?? [];
  if ("problem" in listed) return [{ path: folder, ...listed }];
  const entries = listed.filter(({ name }) => !isLitter(name));
  if (entries.length > MAX_SIDE_FILES) {
    return [{ path: folder, problem: `it has ${entries.length} files; the limit is ${MAX_SIDE_FILES}` }];
  }
  const files: SideFile[] = [];
  for (const name of entries.map(({ name }) => name).sort((a, b) => a.length - b.length || (a < b ? -1 : 1))) {
    const path = `${folder}/${name}`;
    if (isNumberedName(name))
      files.push({ path, ...(await reader.read(path, MAX_FILE_BYTES).then(parseSideFile, problemOf)) });
    else files.push({ path, problem: `${folder}/ may hold only 1.json, 2.json and so on` });
  }
  return files;
}

/** An outage says nothing about the run, so that error is rethrown. */
export function problemOf(error: unknown): Problem {
  if (error instanceof ReadError) return { problem: error.message, unreadable: error.code === "unreadable" };
  throw error;
}

/** A signature covers the run's head and not this file, so its JSON must be unambiguous but need not be canonical. */
export function parseSideFile(bytes: Uint8Array): Parsed {
  const { value, fault } = parseEvidence(bytes);
  if (value === undefined || fault?.code === "byte-order-mark") return { problem: `it ${fault?.detail}` };
  return isPlainObject(value) && typeof value.format === "string"
    ? { content: value }
    : { problem: "it names no format" };
}
