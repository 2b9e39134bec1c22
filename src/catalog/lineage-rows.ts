// A run's rows in the tables that link documents to the runs that used them. They hold names and digests, and no text.
import { unlessOutage } from "../files/index.js";
import { blindSpots, documentLists, documentsOf, type RunTimes, timesOf, usesOf } from "../lineage/index.js";
import type { RunRows, StoredRun } from "../read/index.js";
import { messageOf } from "../util/index.js";

/** The times are those of the whole ingest. */
export interface DocumentRow extends RunTimes {
  run_id: string;
  document: string;
  version: string;
  /** The file of the ingest that lists the document's chunks. */
  list_file: string;
  list_digest: string;
}

export interface ChunkRow {
  run_id: string;
  document: string;
  version: string;
  digest: string;
  start_byte: number;
  end_byte: number;
}

/** A string that is a chunk if some ingest has its digest. Nothing is looked up, so the order of sealing is no matter. */
export interface UseRow {
  run_id: string;
  digest: string;
  retrieved: boolean;
  prompted: boolean;
  cited: boolean;
}

/** Whether a run's uses were not looked for, may lack some, or are all there. */
export const TRACINGS = ["untraced", "partial", "whole"] as const;

export interface LineageRows {
  documents: DocumentRow[];
  chunks: ChunkRow[];
  uses: UseRow[];
  tracing: (typeof TRACINGS)[number];
}

export type CatalogRows = RunRows & Partial<LineageRows>;

/**
 * Adds a run's documents and chunks. Finding its uses reads all of its values, which a store without documents should
 * not pay for. So that is done only if `traces` says so, or if the run is an ingest or cites a run.
 */
export async function withLineage(rows: RunRows, run: StoredRun, traces: boolean): Promise<CatalogRows> {
  const run_id = rows.run.id;
  if (!traces && rows.run.cites === "[]" && documentLists(run).length === 0) return rows;
  const lineage: LineageRows = { documents: [], chunks: [], uses: [], tracing: "whole" };
  const times = timesOf(run);
  try {
    for await (const { document, version, chunks, list } of documentsOf(run)) {
      lineage.documents.push({
        run_id,
        document,
        version,
        ...times,
        list_file: String(list.file),
        list_digest: list.digest,
      });
      for (const { digest, start, end } of chunks) {
        lineage.chunks.push({ run_id, document, version, digest, start_byte: start, end_byte: end });
      }
    }
  } catch (error) {
    return { ...rows, ...lineage, damage: unlessOutage(messageOf(error))(error) };
  }
  const { digests, damage } = await usesOf(run_id, run);
  for (const [digest, uses] of digests) {
    const [retrieved, prompted, cited] = [
      uses.includes("retrieved"),
      uses.includes("prompted"),
      uses.includes("cited"),
    ];
    lineage.uses.push({ run_id, digest, retrieved, prompted, cited });
  }
  if (damage !== undefined || blindSpots(run).length > 0) lineage.tracing = "partial";
  return { ...rows, ...lineage };
}

/** What a run counts for in a part's size. Uses are many, and `ls` never reads them, so they count for less. */
export function sizeOf({ stages, calls, documents = [], chunks = [], uses = [] }: CatalogRows): number {
  return 1 + stages.length + calls.length + documents.length + chunks.length + Math.floor(uses.length / 8);
}
