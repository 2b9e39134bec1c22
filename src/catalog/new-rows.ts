// Lets `seal` read each run once, both to verify it and to build its catalog rows.

import { type Reader, unlessOutage } from "../files/index.js";
import { readVerifiedRun, rowsOf, type Store } from "../read/index.js";
import { hasDocuments, NO_CONTENTS, readContents } from "./contents.js";
import { type CatalogRows, sizeOf, withLineage } from "./lineage-rows.js";

/** The most bytes cached for one run. Further files are read again when needed. */
const MOST_KEPT_BYTES = 8 * 2 ** 20;
/** The most rows held in memory. Further runs are read again when the catalog is updated. */
const MOST_ROWS = 500_000;

export class NewRows {
  readonly byId = new Map<string, CatalogRows>();
  private count = 0;
  /** Whether the store is known to have an ingest. */
  private traces: Promise<boolean> | boolean | undefined;

  constructor(private readonly store: Store) {}

  /** Builds the rows of a run that has just been verified through a `cachingReader`. */
  async add(id: string, run: Reader): Promise<void> {
    if (this.count > MOST_ROWS) return;
    this.traces ??= readContents(this.store).then(({ contents = NO_CONTENTS }) => hasDocuments(contents));
    const rows = await readVerifiedRun(run)
      .then(async (stored) => withLineage(await rowsOf(id, stored), stored, Boolean(await this.traces)))
      .catch(unlessOutage(undefined));
    if (rows === undefined) return;
    this.byId.set(id, rows);
    this.count += sizeOf(rows);
    if (rows.documents?.length) this.traces = true;
  }
}

/** Keeps the files that were read, so that reading them again costs nothing. */
export function cachingReader(run: Reader): Reader {
  const kept = new Map<string, Uint8Array>();
  let room = MOST_KEPT_BYTES;
  return {
    ...run,
    async read(path, maxBytes) {
      const known = kept.get(path);
      if (known && known.length <= maxBytes) return known;
      const bytes = await run.read(path, maxBytes);
      room -= bytes.length;
      if (room >= 0) kept.set(path, bytes);
      return bytes;
    },
  };
}
