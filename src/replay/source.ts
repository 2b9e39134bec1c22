import { openSource, ReplayError, type SourceRun } from "../diff/index.js";
import type { Reader } from "../files/index.js";

/** Refuses a run that another tool wrote: only stagewire records the inputs and exchanges that a replay needs. */
export async function openOwnSource(location: string | Reader): Promise<SourceRun> {
  const source = await openSource(location);
  if (source.run.records.some(({ record }) => record.stagewire)) return source;
  const message = `The run ${source.citation.id} was not written by stagewire, so it holds no inputs to run again with.`;
  throw new ReplayError("foreign-run", `${message} It can be verified and compared.`);
}
