// `seal` verifies a run and then takes its rows. This lets it read the run once for both.

import { type Reader, unlessOutage } from "../files/index.js";
import { type RunRows, readVerifiedRun, rowsOf } from "../read/index.js";

/** Of one run. A file past this is read again if it is a model call's body. */
const MOST_KEPT_BYTES = 8 * 2 ** 20;
/** Runs past this are read again, so that memory stays bounded. */
const MOST_ROWS = 500_000;

export class NewRows {
  readonly byId = new Map<string, RunRows>();
  private count = 0;

  /** Takes the rows of a run that has just been verified through `remembering`. */
  async add(id: string, run: Reader): Promise<void> {
    if (this.count > MOST_ROWS) return;
    const rows = await readVerifiedRun(run)
      .then((stored) => rowsOf(id, stored))
      .catch(unlessOutage(undefined));
    if (rows === undefined) return;
    this.byId.set(id, rows);
    this.count += 1 + rows.stages.length + rows.calls.length;
  }
}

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
