// Finds the runs that an erasure by filter removes, and the runs that cite them.

import type { OnProgress } from "../files/index.js";
import type { Filters, RunRows, Store, Unsearched } from "../read/index.js";
import { compareCodePoints } from "../util/index.js";
import { findRuns, splitByDoubt } from "./find.js";
import { scanRows } from "./scan.js";
import { withSnapshot } from "./snapshot.js";

/** A run that is kept but cites erased runs. It may hold a copy of their data. */
export interface Citing {
  id: string;
  cites: string[];
}

/** A run is chosen only if its own files show that it passes. */
export async function runsToErase(
  store: Store,
  filters: Filters,
  onProgress?: OnProgress,
): Promise<{ ids: string[]; unsearched: Unsearched[] }> {
  const lost: Unsearched[] = [];
  const onUnsearched = (run: Unsearched): number => lost.push(run);
  const found = await findRuns({ store }, { ...filters, limit: undefined, onProgress, onUnsearched });
  const { certain, doubted } = splitByDoubt(found);
  return { ids: certain.flatMap(({ id, state }) => (state === "erased" ? [] : id)), unsearched: [...doubted, ...lost] };
}

export async function runsCiting(store: Store, ids: readonly string[]): Promise<Citing[]> {
  const cited = new Set(ids);
  if (cited.size === 0) return [];
  return withSnapshot({ store }, async (snapshot) => {
    const citing: Citing[] = [];
    function take({ run }: RunRows): void {
      const cites = (JSON.parse(run.cites) as string[]).filter((id) => cited.has(id));
      if (cites.length > 0 && !cited.has(run.id)) citing.push({ id: run.id, cites });
    }
    await scanRows(snapshot, { filters: {}, columns: { run: ["id", "cites"] }, take });
    return citing.sort((a, b) => compareCodePoints(a.id, b.id));
  });
}
