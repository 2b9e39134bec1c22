import type { Batch } from "../../ledger/index.js";
import { locateEvidence, type Store } from "../../read/index.js";
import { AnchorError } from "../errors.js";
import { anchorsAt } from "../place.js";
import { type Review, type ReviewOptions, reviewRuns } from "./review.js";

/** Scans a run, a pack, or the runs of a store that no anchored batch holds yet, for secrets and evident personal data. */
export async function review(location: string, options: ReviewOptions = {}): Promise<Review> {
  const place = await locateEvidence(location);
  const { store } = place;
  if (place.run) return reviewRuns(store, [place.run.id], [], options);
  const [batches, folders] = [await store.ledger.batches(), await store.ids()];
  // A pack is about to be handed over, anchored or not.
  const anchored = options.all || place.only ? 0 : await countAnchored(store, batches);
  const past = new Set(batches.slice(0, anchored).flatMap(({ runs }) => runs.map(({ id }) => id)));
  const fresh = folders.filter((id) => !past.has(id));
  const result = await reviewRuns(store, fresh, batches.slice(anchored), options);
  if (fresh.length < folders.length) result.alreadyAnchored = folders.length - fresh.length;
  if (result.runs > 0 || batches.length > 0) return result;
  throw new AnchorError(
    "nothing-to-anchor",
    `${store.location} is no run and holds none. Give a run's folder, or a store.`,
  );
}

async function countAnchored(store: Store, batches: Batch[]): Promise<number> {
  for (const { number, folder, digest } of batches.toReversed()) {
    if ((await anchorsAt({ store, folder, head: digest })).length > 0) return number;
  }
  return 0;
}
