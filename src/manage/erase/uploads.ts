// A killed `push` can leave the parts of a large file in a bucket, where no listing of files shows them.

import { idOfArchive, mapBounded } from "../../files/index.js";
import type { Store, Unsearched } from "../../read/index.js";

/** The ids of the runs that have an unfinished upload. `undefined` if the bucket will not say. */
export async function runsWithUploads(store: Store): Promise<Set<string> | undefined> {
  const uploads = store.files.unfinishedUploads ? await store.files.unfinishedUploads() : [];
  return uploads && new Set(uploads.map(({ path }) => runOf(path)));
}

export const UPLOADS_UNKNOWN: Unsearched = {
  id: "(unfinished uploads)",
  reason: "these credentials may not list them. Grant s3:ListBucketMultipartUploads",
};

/** Aborts the uploads of every run that has a tombstone. */
export async function abortErasedUploads(store: Store): Promise<void> {
  await mapBounded((await store.files.unfinishedUploads?.()) ?? [], async ({ path, abort }) => {
    if ((await store.ledger.entry(runOf(path))).erased) await abort();
  });
}

function runOf(path: string): string {
  return path.includes("/") ? path.slice(0, path.indexOf("/")) : (idOfArchive(path) ?? path);
}
