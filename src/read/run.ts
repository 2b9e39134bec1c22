// The one way to read a run's chain. What is malformed or out of place becomes a problem, and the rest is read.

import { isMissing, ReadError, type Reader, unlessOutage } from "../files/index.js";
import {
  type AnyManifest,
  Completeness,
  digestBytes,
  type Entry,
  ERASED_FILE,
  isKnownAdditionsVersion,
  LIMITS,
  MANIFEST_FILE,
  type Manifest,
  nodeName,
  OPEN_FILE,
  parseManifest,
  parseRecord,
  RECORD_FORMAT,
  RECORDS_FOLDER,
  type StageRecord,
  StagewireError,
  versionOf,
} from "../format/index.js";
import { fromUtf8 } from "../util/index.js";
import { SharedEdges, withoutEdges } from "./shared-edges.js";

export interface StoredRun {
  reader: Reader;
  /** Absent while the run is unclosed. */
  manifest?: AnyManifest;
  /** In chain order. */
  records: StoredRecord[];
  /** Why the records are not evidence as they stand. Empty for a sound chain. */
  problems: string[];
}

export interface StoredRecord {
  node: string;
  file: string;
  digest: string;
  record: StageRecord;
}

/**
 * The `code` of a `RunError`.
 * - `unreadable-run`: the records cannot be parsed.
 * - `altered-run`: the records are not the chain that the manifest lists.
 * - `erased-run`: the run was erased.
 * - `foreign-run`: another tool wrote the run, so it has stages but no JavaScript values.
 */
export type RunErrorCode = "unreadable-run" | "altered-run" | "erased-run" | "foreign-run";

/** A run that cannot be read as asked. */
export class RunError extends StagewireError<RunErrorCode> {}

export type FolderKind = "closed" | "unclosed" | "erased" | "unreadable";

/** What the names in a run's folder say of it, unverified. `undefined` if the folder is absent or is no run. */
export async function kindOf(folder: Reader): Promise<FolderKind | undefined> {
  try {
    const names = new Set((await folder.list(""))?.map(({ name }) => name));
    if (names.has(ERASED_FILE)) return "erased";
    if (names.has(MANIFEST_FILE)) return "closed";
    return names.has(OPEN_FILE) || names.has(RECORDS_FOLDER) ? "unclosed" : undefined;
  } catch (error) {
    if (error instanceof ReadError) return "unreadable";
    throw error;
  }
}

/** Throws if not even one record can be read. */
export async function readRun(reader: Reader): Promise<StoredRun> {
  const manifest = await readManifest(reader);
  const files = manifest?.chain.map((link) => link.file) ?? (await recordFiles(reader)) ?? [];
  const chain: Link[] = [];
  const edges = new SharedEdges();
  for (const file of new Set(files)) chain.push(await readLink(reader, file, edges));
  const records = chain.flatMap(({ stored }) => stored ?? []);
  const problems = [...chain.flatMap(({ problem }) => problem ?? []), ...brokenLinks(chain, manifest)];
  if (records.length === 0 && problems[0] !== undefined) throw unreadable(problems[0]);
  return { reader, manifest, records, problems };
}

/**
 * As `readRun`, without the checks, for a run that has just passed `verify`. Repeating them would slow `seal` by a
 * fifth. The manifest's list of edges may be emptied: the records have them all.
 */
export async function readVerifiedRun(reader: Reader): Promise<StoredRun> {
  const manifest: AnyManifest = JSON.parse(
    withoutEdges(fromUtf8(await reader.read(MANIFEST_FILE, LIMITS.manifestBytes))),
  );
  const records: StoredRecord[] = [];
  const edges = new SharedEdges();
  for (const { file, digest } of manifest.chain) {
    const record: StageRecord = JSON.parse(fromUtf8(await reader.read(file, LIMITS.recordBytes)));
    if (record.format !== RECORD_FORMAT || !isKnownAdditionsVersion(record.stagewire?.version)) return readRun(reader);
    edges.shareIn(record);
    records.push({ node: nodeName(record.stage), file, digest, record });
  }
  return { reader, manifest, records, problems: [] };
}

/** `undefined` while the run is unclosed. */
export async function readManifest(reader: Reader): Promise<AnyManifest | undefined> {
  const bytes = await reader.read(MANIFEST_FILE, LIMITS.manifestBytes).catch((error: unknown) => {
    if (!isMissing(error)) throw error instanceof ReadError ? unreadable(error.message) : error;
  });
  if (!bytes) return undefined;
  const { value, faults } = parseManifest(bytes);
  const fault = faults.at(-1);
  if (value) return value;
  throw unreadable(fault?.check === "envelope" ? `in its manifest, ${fault.detail}` : String(fault?.detail));
}

/** The head that a run's manifest states, unverified. */
export async function statedHead(run: Reader): Promise<string | null> {
  return (await readManifest(run).catch(unlessOutage(undefined)))?.chain_head ?? null;
}

/** The files of `receipts/`, by the index that starts each name. File managers leave hidden ones there. */
export async function recordFiles(reader: Reader): Promise<string[] | undefined> {
  return (await reader.list(RECORDS_FOLDER))
    ?.filter(({ name }) => name.endsWith(".json") && !name.startsWith("."))
    .sort((a, b) => Number.parseInt(a.name, 10) - Number.parseInt(b.name, 10))
    .map(({ name }) => `${RECORDS_FOLDER}/${name}`);
}

/** As `verify --require complete` means it. */
export function isComplete({ manifest, records, problems }: StoredRun): boolean {
  const completeness = new Completeness();
  for (const { record } of records) {
    completeness.add({
      record,
      ours: record.stagewire,
      preview: versionOf(record.format, "stage-receipt") === "preview",
    });
  }
  return manifest !== undefined && problems.length === 0 && completeness.shortfalls(manifest).length === 0;
}

function unreadable(reason: string): RunError {
  const message = `The run cannot be read: ${reason}. \`stagewire verify\` says more.`;
  return new RunError("unreadable-run", message, { cause: reason });
}

interface Link {
  file: string;
  digest?: string;
  stored?: StoredRecord;
  problem?: string;
}

async function readLink(reader: Reader, file: string, edges: SharedEdges): Promise<Link> {
  try {
    const bytes = await reader.read(file, LIMITS.recordBytes);
    const digest = digestBytes(bytes);
    const { value, rules, faults } = parseRecord(bytes);
    const record = value && (rules === "ours" ? value : withoutOurMembers(value));
    if (record) edges.shareIn(record);
    const stored = record && { node: nodeName(record.stage), file, digest, record };
    return { file, digest, stored, problem: faults[0] && `${file}: ${faults[0].detail}` };
  } catch (error) {
    if (error instanceof ReadError) return { file, problem: error.message };
    throw error;
  }
}

/** In another writer's record, a member with the name of one of ours may hold anything. */
function withoutOurMembers(record: StageRecord): StageRecord {
  const plain = ({ name, digest, bytes, media_type, trust_class }: Entry): Entry => ({
    name,
    digest,
    bytes,
    media_type,
    trust_class,
  });
  return { ...record, inputs: record.inputs.map(plain), outputs: record.outputs.map(plain), stagewire: undefined };
}

function brokenLinks(chain: Link[], manifest: Manifest | undefined): string[] {
  const problems = chain.flatMap(({ file, digest, stored }, i) => {
    if (digest === undefined) return [];
    if (manifest && manifest.chain[i]?.digest !== digest) return `${file} does not have the digest in the manifest`;
    const before = i === 0 ? null : chain[i - 1]?.digest;
    const listed = manifest?.chain[i - 1]?.digest ?? before;
    // Compares with the manifest's digest, so that an altered record is not reported again through the next one.
    if (!stored || listed === undefined || stored.record.prev === listed) return [];
    return i === 0 ? `${file} follows a record that is not there` : `${file} does not follow ${chain[i - 1]?.file}`;
  });
  if (manifest && manifest.chain.length > chain.length) problems.push("the manifest lists a record twice");
  if (manifest && manifest.chain_head !== manifest.chain.at(-1)?.digest) {
    problems.push("the manifest's head is not its last record");
  }
  return problems;
}
