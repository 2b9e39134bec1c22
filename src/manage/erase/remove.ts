// Removes the content of runs that have their tombstones.

import { type Directory, mapBounded, type OnProgress, sweepErased, unlessOutage } from "../../files/index.js";
import { digestBytes, ERASED_FILE } from "../../format/index.js";
import { type Batch, prover } from "../../read/index.js";

/** Writes each run's erasure marker before deleting its files, so that the run never looks merely damaged. */
export async function removeContent(
  store: Directory,
  ledger: Batch[],
  ids: Set<string>,
  onProgress?: OnProgress,
): Promise<void> {
  for (const batch of ledger) {
    const leaves = batch.tombstones.map(({ erased }, at) => ({ id: erased, index: batch.runs.length + at }));
    const chosen = leaves.filter(({ id }) => ids.has(id));
    if (chosen.length === 0) continue;
    const prove = prover(batch);
    async function remove({ id, index }: { id: string; index: number }): Promise<void> {
      await putMarker(store, `${id}/${ERASED_FILE}`, prove(index));
      await sweepErased(store, id);
    }
    await mapBounded(chosen, remove, onProgress, 4);
  }
}

/** Replaces whatever else has the marker's name. */
async function putMarker(store: Directory, path: string, marker: Uint8Array): Promise<void> {
  if (await store.create(path, marker)) return;
  if ((await store.digest(path).catch(unlessOutage(undefined)))?.digest === digestBytes(marker)) return;
  await store.remove(path);
  await store.create(path, marker);
}
