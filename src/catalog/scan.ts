// The rows of all runs that pass the filters, from the catalog where it has them.

import { mapBounded, type OnProgress } from "../files/index.js";
import {
  type Candidate,
  type Columns,
  type Filters,
  filteredColumns,
  judgeCandidate,
  passesFilters,
  type RunRows,
  type Unsearched,
} from "../read/index.js";
import { compareCodePoints } from "../util/index.js";
import type { PartReader } from "./part.js";
import type { CatalogSnapshot } from "./snapshot.js";

export interface Scan {
  filters: Filters;
  /** The columns that `take` needs. Others may be absent. */
  columns: Partial<Columns>;
  take(rows: RunRows): void;
  /** A shortcut for a scan without filters: receives each whole part that has no erased or deleted run. */
  takePart?(reader: PartReader): Promise<void>;
  onProgress?: OnProgress;
}

/** Passes each matching run to `take`. Returns the runs that could not be fully read or judged. */
export async function scanRows(
  snapshot: CatalogSnapshot,
  { filters, columns, take, takePart, onProgress }: Scan,
): Promise<Unsearched[]> {
  const unsearched: Unsearched[] = [];
  async function read(candidate: Candidate): Promise<void> {
    const { listed, rows, doubt } = (await judgeCandidate(snapshot.store.run(candidate.id), candidate, filters)) ?? {};
    if (rows && doubt === undefined) take(rows);
    const reason = doubt ?? (listed?.state === "unreadable" ? String(listed.note) : rows?.damage);
    if (reason !== undefined) unsearched.push({ id: candidate.id, reason });
  }
  for (const part of snapshot.partsFor(filters)) {
    const { reader, gone } = await snapshot.open(part);
    if (takePart && gone.size === 0) {
      await takePart(reader);
      continue;
    }
    const unsettled: number[] = [];
    (await reader.runs(columns, filteredColumns(filters))).forEach((rows, position) => {
      const verdict = !gone.has(position) && passesFilters(rows, filters);
      if (verdict === true && filters.grep === undefined) take(rows);
      else if (verdict !== false) unsettled.push(position);
    });
    await mapBounded(await reader.sealedAt(unsettled), read, onProgress);
  }
  await mapBounded(await snapshot.rest(), read, onProgress);
  return unsearched.sort((a, b) => compareCodePoints(a.id, b.id));
}
