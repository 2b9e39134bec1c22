// Which files are a run's records: those that its manifest lists or, while it has none, those in `receipts/`.

import { isMissing, type Reader } from "../../files/index.js";
import {
  type AnyManifest,
  LIMITS,
  MANIFEST_FILE,
  OPEN_FILE,
  parseManifest,
  RECORDS_FOLDER,
} from "../../format/index.js";
import { recordFiles } from "../../read/index.js";
import { listed } from "../../util/index.js";
import type { Envelopes } from "./envelope.js";
import type { Findings } from "./findings.js";

export interface Listing {
  /** Absent while the run is unclosed. */
  manifest?: AnyManifest;
  files: string[];
}

/** `undefined` if the records cannot be listed. A row then says why. */
export async function listRecords(
  reader: Reader,
  envelopes: Envelopes,
  findings: Findings,
): Promise<Listing | undefined> {
  let bytes: Uint8Array;
  try {
    bytes = await reader.read(MANIFEST_FILE, LIMITS.manifestBytes);
  } catch (error) {
    if (isMissing(error)) return listUnclosed(reader, findings);
    return void findings.unread("manifest", error, MANIFEST_FILE);
  }
  const unexamined = new Set<string>();
  const { value: manifest, faults } = parseManifest(bytes, unexamined);
  findings.addFaults(faults, MANIFEST_FILE, "manifest");
  for (const member of unexamined) envelopes.unexamined.add(`manifest.${member}`);
  if (!manifest || tooManyRecords(manifest.chain.length, findings)) return undefined;
  const files = manifest.chain.map((link) => link.file);
  const inChain = new Set(files);
  if (inChain.size < files.length) {
    return void findings.fail("manifest", "manifest-mismatch", "it lists one file twice", MANIFEST_FILE);
  }
  const strays = (await storedRecords(reader, findings))?.filter((file) => !inChain.has(file)) ?? [];
  if (strays.length > 0) {
    const detail = `it leaves out ${listed(strays.sort())}: the chain was cut short, or a record was added`;
    findings.fail("manifest", "unlisted-record", detail, MANIFEST_FILE);
  }
  return { manifest, files };
}

async function listUnclosed(reader: Reader, findings: Findings): Promise<Listing | undefined> {
  const files = await storedRecords(reader, findings);
  if (files === undefined && !(await namesIn(reader, "", findings))?.includes(OPEN_FILE)) {
    const detail = `there is no ${MANIFEST_FILE} and no ${RECORDS_FOLDER}/ here. Name a run's folder, a store or a zip`;
    return void findings.cannotCheck("manifest", "not-evidence", detail);
  }
  if (tooManyRecords(files?.length ?? 0, findings)) return undefined;
  return { files: files ?? [] };
}

function tooManyRecords(count: number, findings: Findings): boolean {
  if (count <= LIMITS.recordsInRun) return false;
  findings.fail("manifest", "too-large", `the run has ${count} records; the limit is ${LIMITS.recordsInRun}`);
  return true;
}

function storedRecords(reader: Reader, findings: Findings): Promise<string[] | undefined> {
  return recordFiles(reader).catch((error: unknown) => void findings.unread("files", error, RECORDS_FOLDER));
}

export async function namesIn(reader: Reader, folder: string, findings: Findings): Promise<string[] | undefined> {
  try {
    return (await reader.list(folder))?.map((entry) => entry.name);
  } catch (error) {
    return void findings.unread("files", error, folder);
  }
}
