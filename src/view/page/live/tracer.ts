import { type LinkedSource, type Traced, Tracer } from "../../../lineage/index.js";
import type { StoredRun } from "../../../read/index.js";
import { ask } from "./address.js";

const keyOf = ({ run, document, digest }: LinkedSource): string => `${run} ${digest} ${document}`;

/** Traces the page's copy of a run, and asks the server what only later ingests can tell: which sources were stale. */
export class LiveTracer extends Tracer {
  override async trace(id: string, run: StoredRun): Promise<Traced> {
    const traced = await super.trace(id, run);
    if (traced.sources.length === 0) return traced;
    // Without an answer it stays unknown, and the page says so.
    const inStore = await ask("sources", { run: id }).catch(() => []);
    const stale = new Map(inStore.map((source) => [keyOf(source), source.stale]));
    return { ...traced, sources: traced.sources.map((each) => ({ ...each, stale: stale.get(keyOf(each)) ?? null })) };
  }
}
