import { openSource, openVerified, ReplayError, type SourceRun } from "../diff/index.js";
import { currentAccess, LocalCopy, type Reader } from "../files/index.js";
import { locateRun, type Store } from "../read/index.js";

/** A replay has no network, so what it needs from a bucket is read beforehand, into this. */
export function copyFor(location: string | Reader): LocalCopy | undefined {
  const isRemote = [location, currentAccess().keys].some((each) => typeof each === "string" && /^s3:/i.test(each));
  return isRemote && typeof location === "string" ? new LocalCopy() : undefined;
}

/** Refuses a run that another tool wrote: only stagewire records the inputs and exchanges that a replay needs. */
export async function openOwnSource(location: string | Reader, copy?: LocalCopy): Promise<SourceRun> {
  if (copy === undefined) return checkedOwn(await openSource(location));
  const { store, id } = await locateRun(location);
  return openOwnRun(store.through(copy), id);
}

export async function openOwnRun(store: Store, id: string): Promise<SourceRun> {
  return checkedOwn(await openVerified(`The run ${id}`, store.run(id)));
}

function checkedOwn(source: SourceRun): SourceRun {
  if (source.run.records.some(({ record }) => record.stagewire)) return source;
  const message = `The run ${source.citation.id} was not written by stagewire, so it holds no inputs to run again with.`;
  throw new ReplayError("foreign-run", `${message} It can be verified and compared.`);
}
