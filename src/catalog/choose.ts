// Turns the locations and filters that a command was given into the runs that it works on.

import { mapBounded, StoreError } from "../files/index.js";
import { type Filters, locateEvidence, type Store, type Unsearched } from "../read/index.js";
import { counted } from "../util/index.js";
import { findRuns, splitByDoubt } from "./find.js";
import type { SearchedRuns } from "./snapshot.js";

export interface ChosenRuns {
  store: Store;
  /** The runs whose own files show that they pass, oldest first. Never empty. */
  ids: string[];
  /** Those of `ids` that were erased. */
  erased: string[];
  /** The runs that the filters could neither find nor rule out. They are not chosen, since they may be anyone's. */
  unsearched: Unsearched[];
}

/** Each location is a store, a pack or a run, and all must lie in one store. Throws if no run passes. */
export async function chooseRuns(
  locations: readonly string[],
  filters: Filters,
  checkCount?: SearchedRuns["checkCount"],
): Promise<ChosenRuns> {
  const places = await mapBounded(locations, (location) => locateEvidence(location));
  const store = places[0]?.store;
  if (store === undefined || places.some((place) => place.store.location !== store.location)) {
    throw new StoreError("bad-filter", "Give the filters one store to choose from, or runs of one store.");
  }
  const only = places.every((place) => place.only) ? places.flatMap((place) => place.only ?? []) : undefined;
  const lost: Unsearched[] = [];
  const found = await findRuns({ store, only, checkCount }, { ...filters, onUnsearched: (run) => lost.push(run) });
  const { certain, doubted } = splitByDoubt(found);
  const unsearched = [...lost, ...doubted];
  const ids = certain.map(({ id }) => id);
  const erased = certain.flatMap(({ id, state }) => (state === "erased" ? id : []));
  if (ids.length > 0) return { store, ids, erased, unsearched };
  const doubts = unsearched.length > 0 ? `, and ${counted(unsearched.length, "run")} could not be searched` : "";
  throw new StoreError("no-run", `No run passes these filters${doubts}. Try them with \`stagewire ls\`.`);
}
