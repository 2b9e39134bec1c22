// The documents that a run ingested: those that it named in `chunks()`.
import { ReadError } from "../files/index.js";
import {
  CHUNK_LIST,
  type ChunkList,
  type Entry,
  faultOf,
  outcomeOf,
  parseEvidence,
  type Shape,
  type Span,
} from "../format/index.js";
import { type AnyRun, readEntry, readRun, type StoredRecord, type StoredRun } from "../read/index.js";

/** When a run happened, in milliseconds, and how it ended. */
export interface RunTimes {
  started: number;
  ended: number;
  /** It has closed, and every record is `ok`. */
  ok: boolean;
}

/** The entry of one document's chunk list. */
export interface DocumentList {
  stored: StoredRecord;
  list: Entry;
}

export interface IngestedDocument extends DocumentList {
  document: string;
  /** The digest of its text. */
  version: string;
  /** Offsets are bytes. `digest` is the one that the chunk has when it is retrieved. */
  chunks: (Span & { digest: string })[];
}

export function timesOf({ records, manifest }: StoredRun): RunTimes {
  const times = { started: Infinity, ended: -Infinity, ok: manifest !== undefined };
  for (const { record } of records) {
    times.started = Math.min(times.started, Date.parse(record.time.started));
    times.ended = Math.max(times.ended, Date.parse(record.time.ended));
    times.ok &&= outcomeOf(record).class === "ok";
  }
  return times;
}

/** Reads no file. It is empty unless the run is an ingest. */
export function documentLists({ records }: StoredRun): DocumentList[] {
  return records.flatMap((stored) =>
    stored.record.outputs.filter(({ document }) => document).map((list) => ({ stored, list })),
  );
}

/** Throws a `ReadError` if the list is absent, altered or malformed. */
export async function readDocument(run: StoredRun, { stored, list }: DocumentList): Promise<IngestedDocument> {
  const { document, chunks } = await readList<ChunkList>(run, stored, list, CHUNK_LIST);
  if (!document) throw new ReadError("unreadable", `${list.file} names no document`);
  return {
    stored,
    list,
    document: document.name,
    version: document.version,
    chunks: chunks.map(({ as_split, digest, start, end }) => ({
      digest: as_split ?? digest,
      start: Number(start),
      end: Number(end),
    })),
  };
}

/** One document at a time, so that memory stays flat. */
export async function* documentsOf(run: StoredRun): AsyncGenerator<IngestedDocument> {
  for (const list of documentLists(run)) yield await readDocument(run, list);
}

/** The entry of a record that keeps the text with this digest. */
export function entryWithDigest({ record }: StoredRecord, digest: string): Entry | undefined {
  const keepsIt = (entry: Entry): boolean => entry.digest === digest && entry.file !== undefined;
  return record.inputs.find(keepsIt) ?? record.outputs.find(keepsIt);
}

export async function readList<List>(run: StoredRun, stored: StoredRecord, entry: Entry, shape: Shape): Promise<List> {
  const parsed = parseEvidence(await readEntry(run, stored, entry));
  const fault = parsed.fault ?? faultOf(shape, parsed.value, new Set());
  if (fault) throw new ReadError("unreadable", `${entry.file} is malformed: ${fault.detail}`);
  return parsed.value as List;
}

/** For a tombstone, so that erasing a query does not put every other run's sources in doubt. */
export async function mayBeIngest({ files }: AnyRun): Promise<boolean> {
  const run = await readRun(files).catch(() => undefined);
  return !run || run.records.length === 0 || run.problems.length > 0 || documentLists(run).length > 0;
}
