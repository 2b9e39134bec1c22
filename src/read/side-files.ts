// The numbered files in signatures/ and anchors/. No digest covers them, so each must speak for itself.

import { ReadError, type Reader, withoutLitter } from "../files/index.js";
import { isNumberedName, isPlainObject, parseEvidence } from "../format/index.js";

const MAX_SIDE_FILES = 1000;
const MAX_FILE_BYTES = 128 * 1024;

/** `unreadable`: it could not be fetched, as from an archive tier, so nothing is known of it. */
type Problem = { problem: string; unreadable?: boolean };
type Parsed = { content: Record<string, unknown> } | Problem;
export type SideFile = { path: string } & Parsed;

/** In the order in which they were written. */
export async function readSideFiles(reader: Reader, folder: string): Promise<SideFile[]> {
  const entries = (await withoutLitter(reader).list(folder).catch(problemOf)) ?? [];
  if ("problem" in entries) return [{ path: folder, ...entries }];
  if (entries.length > MAX_SIDE_FILES) {
    return [{ path: folder, problem: `it has ${entries.length} files; the limit is ${MAX_SIDE_FILES}` }];
  }
  const files: SideFile[] = [];
  for (const name of entries.map(({ name }) => name).sort((a, b) => a.length - b.length || (a < b ? -1 : 1))) {
    const path = `${folder}/${name}`;
    if (isNumberedName(name)) files.push({ path, ...(await reader.read(path, MAX_FILE_BYTES).then(parse, problemOf)) });
    else files.push({ path, problem: `${folder}/ may hold only 1.json, 2.json and so on` });
  }
  return files;
}

/** An outage of the storage is no finding about the run, so it is thrown on. */
function problemOf(error: unknown): Problem {
  if (error instanceof ReadError) return { problem: error.message, unreadable: error.code === "unreadable" };
  throw error;
}

/** What is signed is the head, not these bytes, so they need one meaning but not the canonical form. */
function parse(bytes: Uint8Array): Parsed {
  const { value, fault } = parseEvidence(bytes);
  if (value === undefined || fault?.code === "byte-order-mark") return { problem: `it ${fault?.detail}` };
  return isPlainObject(value) && typeof value.format === "string"
    ? { content: value }
    : { problem: "it names no format" };
}
