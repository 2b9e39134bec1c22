// Which documents go into a pack or a report: those that its runs used, and no other.
import { mapAhead, unlessOutage, unlessReadError } from "../../files/index.js";
import type { Tracer } from "../../lineage/index.js";
import { readRun, type Store, type StoredRun } from "../../read/index.js";
import { groupBy } from "../../util/index.js";

/** A document that a packed run used. */
export interface PackedDocument {
  document: string;
  version: string;
  /** The ingest's id. */
  run: string;
  /** False if the pack only names it, since each of its passages that was used is in another document too. */
  carried: boolean;
}

export interface UsedIngest {
  id: string;
  head: string;
  store: Store;
  /** The paths of the chunk lists and texts to carry. */
  files: Set<string>;
}

export interface UsedDocuments {
  ingests: Map<string, UsedIngest>;
  documents: PackedDocument[];
  /** The runs that may have used a document which is not among these. */
  untraced: { id: string; reason: string }[];
}

/** Each of these runs that can be read, in order. */
export async function* readRuns(store: Store, ids: readonly string[]): AsyncIterable<[id: string, run: StoredRun]> {
  const read = async (id: string): Promise<[string, StoredRun | undefined]> => [
    id,
    await readRun(store.run(id).files).catch(unlessOutage(undefined)),
  ];
  for await (const [id, run] of mapAhead(ids, read)) if (run) yield [id, run];
}

export async function usedDocuments(runs: AsyncIterable<[string, StoredRun]>, tracer: Tracer): Promise<UsedDocuments> {
  const ingests = new Map<string, UsedIngest>();
  const documents = new Map<string, PackedDocument>();
  const untraced = new Map<string, string>();
  for await (const [id, run] of runs) {
    const { sources, doubts, isSettled, isRelevant } = await tracer.trace(id, run);
    if (isRelevant && !isSettled) untraced.set(id, String(doubts[0]));
    const byChunk = groupBy(sources, ({ digest }) => digest);
    for (const source of sources) {
      const { document, version, run: ingestId, digest } = source;
      const opened = await tracer.open(source).catch(unlessReadError);
      const [head, holder] = [
        opened?.ingest.manifest?.chain_head,
        ingests.get(ingestId)?.store ?? (await tracer.storeOf(ingestId)),
      ];
      if (!opened || !head || !holder) {
        untraced.set(id, `the ingest ${ingestId} ${opened ? "has not closed" : "cannot be read"}`);
        continue;
      }
      const ingest = ingests.get(ingestId) ?? { id: ingestId, head, store: holder, files: new Set<string>() };
      ingests.set(ingestId, ingest);
      const key = JSON.stringify([ingestId, document, version]);
      const carried = documents.get(key)?.carried || byChunk.get(digest)?.length === 1;
      documents.set(key, { document, version, run: ingestId, carried });
      for (const { file } of carried ? [opened.list, opened.text] : [opened.list]) if (file) ingest.files.add(file);
    }
  }
  return {
    ingests,
    documents: [...documents.values()],
    untraced: Array.from(untraced, ([id, reason]) => ({ id, reason })),
  };
}
