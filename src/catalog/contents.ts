// The catalog's table of contents. A change to the catalog takes effect when the next version of this file is created.

import { type Directory, isMissing, ReadError, type Reader, unlessReadError } from "../files/index.js";
import { LedgerError, listOf, matching, nullable, object, oneOf, optional, satisfying } from "../format/index.js";
import type { Store } from "../read/index.js";
import { fromUtf8, toUtf8 } from "../util/index.js";
import { CATALOG_FOLDER, type CatalogPart } from "./part.js";

export const CONTENTS_FOLDER = "contents";
const CATALOG_FORMAT = "stagewire-catalog/2";
const MOST_BYTES = 2 ** 28;

export interface Contents {
  /** The tables hold what the ledger says up to this batch, which has this digest. */
  batch: number;
  digest: string | null;
  /** Batches that a query must still read: they have a tombstone, or a run that could not be catalogued. */
  consult: number[];
  parts: CatalogPart[];
}

export const NO_CONTENTS: Contents = { batch: 0, digest: null, consult: [], parts: [] };

export interface CatalogVersion {
  /** 0 for a store that has no catalog. */
  version: number;
  /** Absent if it is damaged, of another format, or of another ledger. */
  contents?: Contents;
}

const count = satisfying("a count", (value) => Number.isSafeInteger(value) && Number(value) >= 0);
const file = matching("a file's name", /^\d+-\d+-[0-9a-f]{16}\.(parquet|keys)$/);
const SHAPE = object("", {
  format: oneOf(CATALOG_FORMAT),
  batch: count,
  digest: nullable(matching("a digest", /^sha256:/)),
  consult: listOf(count),
  parts: listOf(
    object("", {
      day: matching("a day", /^[\d+-]{10}$/),
      rows: count,
      untraced: count,
      files: object("", {
        ...{ runs: file, stages: file, calls: file },
        ...{ documents: optional(file), chunks: optional(file), uses: optional(file), keys: optional(file) },
      }),
    }),
  ),
});

/** Whether some catalogued run is an ingest. From then on, the uses of every run are catalogued. */
export function hasDocuments({ parts }: Contents): boolean {
  return parts.some(({ files }) => files.documents !== undefined);
}

/** Relative to the catalog's folder. */
export function contentsPath(version: number): string {
  return `${CONTENTS_FOLDER}/${String(version).padStart(10, "0")}.json`;
}

export function versionIn(name: string): number {
  return Number(/(?:^|\/)(\d{10})\.json$/.exec(name)?.[1] ?? 0);
}

export async function latestVersion(store: Reader): Promise<number> {
  const entries = await store.list(`${CATALOG_FOLDER}/${CONTENTS_FOLDER}`).catch(unlessReadError);
  return (entries ?? []).reduce((latest, { name }) => Math.max(latest, versionIn(name)), 0);
}

export async function readContents(store: Store): Promise<CatalogVersion> {
  const version = await latestVersion(store.files);
  if (version === 0) return { version, contents: NO_CONTENTS };
  try {
    const contents = JSON.parse(
      fromUtf8(await store.files.read(`${CATALOG_FOLDER}/${contentsPath(version)}`, MOST_BYTES)),
    );
    if (SHAPE(contents, new Set())) return { version };
    const head = contents.batch === 0 ? undefined : await store.ledger.statement(contents.batch);
    return (head?.digest ?? null) === contents.digest ? { version, contents } : { version };
  } catch (error) {
    if (isMissing(error) && (await latestVersion(store.files)) !== version) return readContents(store);
    if ([ReadError, LedgerError, SyntaxError, TypeError].some((Kind) => error instanceof Kind)) return { version };
    throw error;
  }
}

/** Returns `false` if another process has already written this version. */
export async function writeContents(store: Directory, version: number, contents: Contents): Promise<boolean> {
  return store.create(
    `${CATALOG_FOLDER}/${contentsPath(version)}`,
    toUtf8(JSON.stringify({ format: CATALOG_FORMAT, ...contents })),
  );
}
