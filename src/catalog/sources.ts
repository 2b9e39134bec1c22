// A run's sources, for `sources`, `show`, packs and `stagewire/read`.
import type { Reader } from "../files/index.js";
import { asSourceList, type SourceList, type Traced, Tracer } from "../lineage/index.js";
import { locateRun, openStore, type RunHandle, readRunAt, type Store } from "../read/index.js";
import { catalogIndex } from "./chunk-index.js";

/** Where to look for a run's ingests. */
export interface SourcesOptions {
  /** The store that holds the ingests, if it is not the runs' own. */
  sources?: string | Blob | Reader;
}

export async function openTracer(
  store: Store,
  { sources }: SourcesOptions,
  mostUncatalogued?: number,
): Promise<Tracer> {
  return new Tracer({
    store,
    indexOf: (each) => catalogIndex(each, mostUncatalogued),
    sources: sources === undefined ? undefined : await openStore(sources),
  });
}

export async function traceRun(handle: RunHandle, options: SourcesOptions): Promise<Traced> {
  const run = await readRunAt(handle);
  return (await openTracer(handle.store, options)).trace(handle.id, run);
}

/** The chunks of ingested documents that a run retrieved, prompted with or cited. Look at `notRun` before you rely on an empty list. */
export async function listSources(run: string | Blob | Reader, options: SourcesOptions = {}): Promise<SourceList> {
  return asSourceList(await traceRun(await locateRun(run), options));
}
