// The rows of all runs that pass the filters, from the catalog where it has them.

import { mapBounded, type OnProgress } from "../files/index.js";
import {
  type Candidate,
  type Columns,
  type Filters,
  filteredColumns,
  judgeCandidate,
  passesFilters,
  readsContent,
  type Unsearched,
} from "../read/index.js";
import { compareCodePoints } from "../util/index.js";
import { type CatalogRows, withLineage } from "./lineage-rows.js";
import type { PartReader } from "./part.js";
import type { CatalogSnapshot } from "./snapshot.js";
import { UsedFilter } from "./used.js";

export interface Scan {
  filters: Filters;
  /** The columns that `take` needs. Others may be absent. */
  columns: Partial<Columns>;
  /** Asks for every column of every table. Without `traces`, some runs may lack their uses. */
  lineage?: { traces: boolean };
  take(rows: CatalogRows): void;
  /** A shortcut for a scan without filters: receives each whole part that has no erased or deleted run. */
  takePart?(reader: PartReader): Promise<void>;
  onProgress?: OnProgress;
}

/** Passes each matching run to `take`. Returns the runs that could not be fully read or judged. */
export async function scanRows(
  snapshot: CatalogSnapshot,
  { filters, columns, lineage, take, takePart, onProgress }: Scan,
): Promise<Unsearched[]> {
  const unsearched: Unsearched[] = [];
  const used = await UsedFilter.of(snapshot, filters);
  const ready = { ...filters, judgeUses: used?.judge };
  async function read(candidate: Candidate): Promise<void> {
    const judged = await judgeCandidate(snapshot.store.run(candidate.id), candidate, ready);
    const { listed, stored, doubt } = judged ?? {};
    const rows =
      lineage && stored && judged?.rows ? await withLineage(judged.rows, stored, lineage.traces) : judged?.rows;
    if (rows && doubt === undefined) take(rows);
    const reason = doubt ?? (listed?.state === "unreadable" ? String(listed.note) : rows?.damage);
    if (reason !== undefined) unsearched.push({ id: candidate.id, reason });
  }
  for (const part of snapshot.partsFor(filters)) {
    const { reader, gone } = await snapshot.open(part);
    if (takePart && gone.size === 0 && !(lineage?.traces && part.untraced > 0)) {
      await takePart(reader);
      continue;
    }
    const unsettled: number[] = [];
    const mayHaveUsed = await used?.shortlist(reader);
    const runs: CatalogRows[] = await (lineage ? reader.everything() : reader.runs(columns, filteredColumns(filters)));
    runs.forEach((rows, position) => {
      const verdict = !gone.has(position) && mayHaveUsed?.(position) !== false && passesFilters(rows, filters);
      const lacksUses = lineage?.traces && (rows.tracing ?? "untraced") === "untraced";
      if (verdict === true && !readsContent(filters) && !used && !lacksUses) take(rows);
      else if (verdict !== false) unsettled.push(position);
    });
    await mapBounded(await reader.sealedAt(unsettled), read, onProgress);
  }
  await mapBounded(await snapshot.rest(), read, onProgress);
  const lost = used?.unsearchedBeside(unsearched.map(({ id }) => id)) ?? [];
  return [...unsearched, ...lost].sort((a, b) => compareCodePoints(a.id, b.id));
}
