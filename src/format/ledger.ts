// The ledger as it is stored, and strict readers for it. See docs/formats.md.

import { fromUtf8, isPlainObject } from "../util/index.js";
import { canonicalText } from "./canonical.js";
import { digest, digestHex } from "./digest.js";
import { StagewireError } from "./errors.js";
import type { Decimal } from "./kept.js";
import { checkInclusion } from "./merkle.js";
import {
  digestForm,
  listOf,
  matching,
  named,
  nullable,
  object,
  oneOf,
  optional,
  type Shape,
  satisfying,
} from "./shape.js";

export const LEDGER_FOLDER = "_ledger";
export const BATCH_FILE = "BATCH.json";
/** All that is left in an erased run's folder. */
export const ERASED_FILE = "ERASED.json";

export const BATCH_FORMAT = "stagewire-batch/1";
const LIST_FORMAT = "stagewire-batch-list/2";
/** For a list with the tombstone of an ingest. Any other is written as version 2, which more releases read. */
const INGEST_LIST_FORMAT = "stagewire-batch-list/3";
/** The list format without `ended` times. It is still read. */
const FIRST_LIST_FORMAT = "stagewire-batch-list/1";
export const INCLUSION_FORMAT = "stagewire-inclusion/1";

/** The `method` of the anchor file that holds a run's inclusion proof. */
export const BATCH_METHOD = "stagewire-batch";

export const LEDGER_LIMITS = {
  leavesInBatch: 100_000,
  reasonLength: 500,
  /** A statement, an inclusion proof or an erased run's marker. */
  smallBytes: 2 ** 16,
  listBytes: 2 ** 28,
} as const;

/** A batch's `BATCH.json`, whose digest is the batch's digest. It is small so that every proof can carry it. */
export interface Statement {
  format: typeof BATCH_FORMAT;
  number: Decimal;
  prev: string | null;
  time: string;
  root: string;
  leaves: Decimal;
  odd_leaf: "promote";
  /** The digest of the file that lists the leaves. */
  list: string;
}

export interface SealedRun {
  id: string;
  head: string;
  /** Its records' latest time, in UTC. Absent in a list of the first format. */
  ended?: string;
}

export interface Tombstone {
  /** The run's id. */
  erased: string;
  /** The erased run's chain head, or `null` if it had none. */
  head: string | null;
  reason: string;
  /** As in `SealedRun`. Also absent if the run's records could not be read. */
  ended?: string;
  /** The run named a document, or its records could not be read. Like `ended`, it is no part of the leaf. */
  ingest?: "true";
}

export interface BatchList {
  format: typeof INGEST_LIST_FORMAT | typeof LIST_FORMAT | typeof FIRST_LIST_FORMAT;
  runs: SealedRun[];
  tombstones: Tombstone[];
}

export interface Inclusion<Leaf> {
  format: typeof INCLUSION_FORMAT;
  batch: Statement;
  leaf: Leaf;
  index: Decimal;
  path: string[];
}

type LedgerErrorCode = "batch-missing" | "batch-malformed" | "batch-altered" | "ledger-version" | "inclusion-invalid";

export class LedgerError extends StagewireError<LedgerErrorCode> {}

export function batchFolder(number: number): string {
  return `${LEDGER_FOLDER}/${String(number).padStart(8, "0")}`;
}

/** The path of a batch's list. It is named by its digest, so that racing `seal` processes never share a name. */
export function listFile(statement: Statement): string {
  return `${batchFolder(Number(statement.number))}/${digestHex(statement.list)}.json`;
}

/**
 * The runs, then the tombstones, as the Merkle tree has them. A leaf has no `ended`, so that a run's proof stays one
 * that every release reads. The statement commits to the ends through the list's digest.
 */
export function leavesOf({ runs, tombstones }: Pick<BatchList, "runs" | "tombstones">): (SealedRun | Tombstone)[] {
  return [...runs.map(({ ended, ...leaf }) => leaf), ...tombstones.map(({ ended, ingest, ...leaf }) => leaf)];
}

export function listFormatOf(tombstones: readonly Tombstone[]): BatchList["format"] {
  return tombstones.some(({ ingest }) => ingest) ? INGEST_LIST_FORMAT : LIST_FORMAT;
}

const UTC_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

/** Formats a time as the ledger does, in UTC, so that times sort as text. `undefined` for an invalid time. */
export function ledgerTime(time: string | number | Date | undefined): string | undefined {
  const text: string | null = new Date(time ?? Number.NaN).toJSON();
  return text !== null && UTC_TIME.test(text) ? text : undefined;
}

/** Whether a name can be a run's folder: one path segment on any system. The store reserves a leading `_` or `.`. */
export function isRunName(name: unknown): name is string {
  return typeof name === "string" && /^[^_.\p{Cc}/\\:][^\p{Cc}/\\:]{0,254}$/u.test(name);
}

const runName = satisfying("a run's name", isRunName);
const positive = matching("a count", /^[1-9]\d{0,7}$/);
const utcTime = matching("a time in UTC", UTC_TIME);
const SEALED_RUN = { id: runName, head: digestForm };
const TOMBSTONE = { erased: runName, head: nullable(digestForm), reason: named };
const LISTS = {
  [INGEST_LIST_FORMAT]: listWith({ ended: optional(utcTime) }, { ingest: optional(oneOf("true")) }),
  [LIST_FORMAT]: listWith({ ended: optional(utcTime) }),
  [FIRST_LIST_FORMAT]: listWith({}),
};
const STATEMENT = object("", {
  format: oneOf(BATCH_FORMAT),
  number: positive,
  prev: nullable(digestForm),
  time: utcTime,
  root: digestForm,
  leaves: positive,
  odd_leaf: oneOf("promote"),
  list: digestForm,
});

function listWith(more: Record<string, Shape>, inTombstones: Record<string, Shape> = {}): Shape {
  const leaves = (members: Record<string, Shape>): Shape => listOf(object("", { ...members, ...more }));
  return object("", { format: named, runs: leaves(SEALED_RUN), tombstones: leaves({ ...TOMBSTONE, ...inTombstones }) });
}

function inclusionOf(members: Record<string, Shape>): Shape {
  const leaf = object("", members);
  const index = matching("an index", /^(0|[1-9]\d{0,7})$/);
  return object("", { format: oneOf(INCLUSION_FORMAT), batch: STATEMENT, leaf, index, path: listOf(digestForm) });
}

export function parseStatement(bytes: Uint8Array): Statement {
  return parse(bytes, { [BATCH_FORMAT]: STATEMENT }, "batch-malformed");
}

export function parseList(bytes: Uint8Array): BatchList {
  return parse(bytes, LISTS, "batch-malformed");
}

/** A run's proof. Throws unless it leads from its leaf to its batch's root. */
export function parseRunProof(bytes: Uint8Array): Inclusion<SealedRun> {
  return checked(parse(bytes, { [INCLUSION_FORMAT]: inclusionOf(SEALED_RUN) }, "inclusion-invalid"));
}

/** An erased run's marker. Throws unless it leads from its tombstone to its batch's root. */
export function parseTombstoneProof(bytes: Uint8Array): Inclusion<Tombstone> {
  return checked(parse(bytes, { [INCLUSION_FORMAT]: inclusionOf(TOMBSTONE) }, "inclusion-invalid"));
}

// The leaf count must come from the statement, like the root. Otherwise an inner node could pass for a leaf.
function checked<Leaf>(proof: Inclusion<Leaf>): Inclusion<Leaf> {
  const { batch, leaf, index, path } = proof;
  if (checkInclusion(digest(leaf), { index: Number(index), leaves: Number(batch.leaves), path }, batch.root)) {
    return proof;
  }
  throw new LedgerError("inclusion-invalid", `the proof does not lead to the root of batch ${batch.number}`);
}

/** Parses a canonical ledger file, or throws. `shapes` has one shape for each version of the format, newest first. */
function parse<T>(bytes: Uint8Array, shapes: Record<string, Shape>, code: LedgerErrorCode): T {
  let found = "";
  try {
    const text = fromUtf8(bytes);
    const value: unknown = JSON.parse(text);
    if (isPlainObject(value) && typeof value.format === "string") found = value.format;
    const unknownMembers = new Set<string>();
    const fits = Object.hasOwn(shapes, found) && !shapes[found]?.(value, unknownMembers);
    if (fits && unknownMembers.size === 0 && canonicalText(value) === text) return value as T;
  } catch {
    // Bad UTF-8 and bad JSON get the same answer as a bad shape.
  }
  const [newest = ""] = Object.keys(shapes);
  const known = Object.hasOwn(shapes, found);
  if (!known && /^(.+\/)[1-9]\d{0,3}$/.exec(found)?.[1] === newest.replace(/\d+$/, "")) {
    throw new LedgerError("ledger-version", `it is a ${found} file, which needs a newer stagewire`);
  }
  throw new LedgerError(code, `it is not a canonical ${known ? found : newest} file`);
}
