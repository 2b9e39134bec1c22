// A run as a policy's rules see it: its records, and the reasons why a call could be missing from them.

import { type Reader, unlessOutage } from "../../files/index.js";
import { readRun, type Store, type StoredRun } from "../../read/index.js";
import { counted } from "../../util/index.js";

/** Each reason is a clause for a row's detail. If one is set, so are those below it. */
export interface RunEvidence extends StoredRun {
  /** Why the records cannot be relied on. */
  unsound?: string;
  /** Why a call that ended before the last record may be missing. */
  mayLackEarlier?: string;
  /** Why any call may be missing. */
  mayLackAny?: string;
  /** For a continuation, the runs before it from the first, and why a record of theirs may be missing. */
  continued?: { runs: StoredRun[]; doubt?: string };
}

/** `consistent`: no check of the chain failed. */
export async function readRunEvidence(reader: Reader, consistent: boolean): Promise<RunEvidence> {
  const nothing: StoredRun = { reader, records: [], problems: ["it cannot be read"] };
  const run = await readRun(reader).catch(unlessOutage(nothing));
  const { manifest, records, problems } = run;
  const gaps = Math.max(records.flatMap(({ record }) => record.emission.gaps).length, manifest?.gaps?.length ?? 0);
  const unsound = consistent && problems.length === 0 ? undefined : "the run does not verify";
  const mayLackEarlier = unsound ?? (gaps > 0 ? `the run has ${counted(gaps, "gap")}` : undefined);
  const recovered = records.at(-1)?.record.stagewire?.recovered && "the run's process died before it closed";
  const mayLackAny = mayLackEarlier ?? (manifest ? recovered : "the run is unclosed");
  return { ...run, unsound, mayLackEarlier, mayLackAny };
}

/** Follows `continues` back to the first run. Each run is taken only if its records chain to the head that is cited. */
export async function readContinued(
  { records }: StoredRun,
  store: Store | undefined,
): Promise<RunEvidence["continued"]> {
  let link = records[0]?.record.stagewire?.continues;
  if (link === undefined) return undefined;
  const continued: NonNullable<RunEvidence["continued"]> = { runs: [] };
  while (link) {
    const earlier: RunEvidence | undefined = store && (await readRunEvidence(store.run(link.id).files, true));
    if (!earlier || earlier.unsound || earlier.manifest?.chain_head !== link.head)
      return { ...continued, doubt: `it continues the run ${link.id}, which is not here as it is cited` };
    continued.runs.unshift(earlier);
    if (earlier.mayLackAny) continued.doubt ??= `it continues the run ${link.id}, where ${earlier.mayLackAny}`;
    link = earlier.records[0]?.record.stagewire?.continues;
  }
  return continued;
}
