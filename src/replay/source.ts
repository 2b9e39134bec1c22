import { openSource, openVerified, ReplayError, type SourceRun } from "../diff/index.js";
import type { Reader } from "../files/index.js";
import type { Store } from "../read/index.js";

/** Refuses a run that another tool wrote: only stagewire records the inputs and exchanges that a replay needs. */
export async function openOwnSource(location: string | Reader): Promise<SourceRun> {
  return checkedOwn(await openSource(location));
}

export async function openOwnRun(store: Store, id: string): Promise<SourceRun> {
  return checkedOwn(await openVerified(`The run ${id}`, store.run(id)));
}

function checkedOwn(source: SourceRun): SourceRun {
  if (source.run.records.some(({ record }) => record.stagewire)) return source;
  const message = `The run ${source.citation.id} was not written by stagewire, so it holds no inputs to run again with.`;
  throw new ReplayError("foreign-run", `${message} It can be verified and compared.`);
}
