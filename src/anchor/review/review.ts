// Scans everything that a head commits to for secrets and personal data, before the head is published for good.

import { type OnProgress, piecesOf } from "../../files/index.js";
import { contentCodings, isEdge, isSidePath, LIMITS, listFile, messagesOf } from "../../format/index.js";
import type { Batch } from "../../ledger/index.js";
import {
  bodyEntry,
  codingOf,
  fileOf,
  RunError,
  type RunHandle,
  readRun,
  type Store,
  type StoredRecord,
} from "../../read/index.js";
import { Secrets, SlidingWindow } from "../../redact/index.js";
import { decompressed, readingsOf } from "./readings.js";
import { type Finding, Scanner, type Unscanned } from "./scanner.js";

/** A larger file is read in windows. */
const WINDOW_BYTES = 16 * 2 ** 20;

/** Which runs `review` scans, and which findings are accepted. */
export interface ReviewOptions {
  /** Findings to let through: each an id, a rule's name, or `all`. */
  accept?: readonly string[];
  /** Of a store, also the runs that an anchored batch already commits to. */
  all?: boolean;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** What `review` scanned, what it found and what it could not scan. */
export interface Review {
  runs: number;
  files: number;
  bytes: number;
  findings: Finding[];
  /** What a head commits to but could not be read, or not fully. It does not stop `anchor`. */
  unscanned: Unscanned[];
  /** How many of a store's runs were passed over, since an anchor covers them. Absent if none was. */
  alreadyAnchored?: number;
}

export async function reviewRuns(
  store: Store,
  ids: string[],
  batches: Batch[],
  options: ReviewOptions,
): Promise<Review> {
  new Secrets().learnEnvironment();
  const scanner = new Scanner();
  const totals = { runs: 0, files: 0, bytes: 0 };
  for (const [done, id] of ids.entries()) {
    options.onProgress?.(done, ids.length);
    const kind = await store.run(id).kind();
    if (kind === undefined) continue;
    totals.runs++;
    if (kind === "erased") scanner.skip(id, "the run was erased, and only its head remains");
    else {
      const sizes = await scanRun(scanner, store.run(id));
      totals.files += sizes.length;
      for (const size of sizes) totals.bytes += size;
    }
  }
  // A batch also commits to the reasons of its tombstones, which people typed.
  for (const { tombstones, statement } of batches) {
    await scanner.scan(
      listFile(statement),
      tombstones.map(({ reason }) => ({ layers: [], text: reason })),
    );
  }
  return { ...totals, ...(await scanner.finish(options.accept ?? [])) };
}

/** Gives the size of each file that it read. */
async function scanRun(scanner: Scanner, run: RunHandle): Promise<number[]> {
  const files = (await run.files.walk("")).filter(({ path }) => !isSidePath(path));
  const codings = await readRecords(scanner, run, new Set(files.map(({ path }) => path)));
  for (const { path, bytes } of files) await scanFile(scanner, run, path, bytes, codings.get(path));
  return files.map(({ bytes }) => bytes);
}

/** Reports what only the records tell, and gives the content coding of each body that has one. */
async function readRecords(
  scanner: Scanner,
  { id, files }: RunHandle,
  present: Set<string>,
): Promise<Map<string, string>> {
  try {
    const { records, problems } = await readRun(files);
    if (problems.length > 0) scanner.skip(id, `not all of its records can be read: ${problems[0]}`);
    const entries = records.flatMap((stored) =>
      [...stored.record.inputs, ...stored.record.outputs].map((entry) => ({ stored, entry })),
    );
    const kept = entries.filter(({ stored, entry }) => present.has(fileOf(stored, entry) ?? ""));
    const digests = new Set(kept.map(({ entry }) => entry.digest));
    for (const { stored, entry } of entries) {
      if (digests.has(entry.digest) || isEdge(entry)) continue;
      scanner.skip(`${id}/${stored.file}`, "it has the digest of an input or output whose bytes are not kept");
    }
    for (const { record, digest } of records) {
      for (const file of record.stagewire?.late_secrets ?? []) {
        const late = { kind: "secret", rule: "late-secret", value: `${digest}:${file}` } as const;
        scanner.report(late, { file: `${id}/${file}` }, "the recorder learned it after writing it");
      }
    }
    return new Map(records.flatMap(codingsOf));
  } catch (error) {
    // An outage must not pass for a run without late secrets.
    if (!(error instanceof RunError)) throw error;
    scanner.skip(id, "its records cannot be read, so its files were scanned without them");
    return new Map();
  }
}

function codingsOf({ record }: StoredRecord): [string, string][] {
  const messages = (record.stagewire?.exchanges ?? []).flatMap(messagesOf);
  return messages.flatMap((message): [string, string][] => {
    const file = bodyEntry(record, message)?.file;
    const coding = contentCodings(codingOf(message)).join(", ");
    return file && coding ? [[file, coding]] : [];
  });
}

async function scanFile(
  scanner: Scanner,
  { id, files }: RunHandle,
  path: string,
  size: number,
  coding?: string,
): Promise<void> {
  const file = `${id}/${path}`;
  const whole = size <= (coding ? LIMITS.valueBytes : WINDOW_BYTES);
  for await (const bytes of whole ? [await files.read(path, LIMITS.valueBytes)] : windowsOf(piecesOf(files, path))) {
    scanner.scanForKnown(bytes, { file });
    await scanner.scan(file, whole && coding ? decompressed(bytes, coding) : readingsOf(bytes));
  }
}

async function* windowsOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const window = new SlidingWindow(WINDOW_BYTES);
  for await (const chunk of chunks) yield* window.push(chunk);
  yield window.bytes;
}
