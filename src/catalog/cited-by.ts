// The other direction of a citation, which no record holds: the runs of a store that cite one run.

import { mapBounded } from "../files/index.js";
import { type RunHandle, readRun, type Unsearched } from "../read/index.js";
import { findRuns, splitByDoubt } from "./find.js";

export interface CitingRun {
  id: string;
  /** `continuation`: it holds the run's late work. `job`: it began with the run's ticket. `replay`: it replays the run. */
  as: "continuation" | "job" | "replay" | "citation";
}

export interface CitedBy {
  /** Oldest first. */
  runs: CitingRun[];
  /** The runs that are open or unreadable, and so may cite it too. */
  unsearched: Unsearched[];
}

export async function citedBy({ id: cited, store }: RunHandle, mostUncatalogued?: number): Promise<CitedBy> {
  const found = (await findRuns({ store, mostUncatalogued }, { cites: cited, onUnopened() {} })).filter(
    ({ listed }) => listed.id !== cited,
  );
  async function describe(id: string): Promise<CitingRun> {
    const { records } = await readRun(store.run(id).files);
    const first = records[0]?.record.stagewire;
    // Before its first record, only a ticket gives a run a citation.
    if (records.length === 0 || (first?.ticket && first.cites_by_id?.[0] === cited)) return { id, as: "job" };
    if (first?.continues && [first.continues.id, first.cites?.[0]?.id].includes(cited))
      return { id, as: "continuation" };
    return { id, as: first?.replay_of?.id === cited ? "replay" : "citation" };
  }
  const { certain, doubted } = splitByDoubt(found);
  return { runs: await mapBounded(certain, ({ id }) => describe(id)), unsearched: doubted };
}
