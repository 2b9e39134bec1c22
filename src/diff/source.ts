// Opens a run to compare or replay it, and refuses one that does not pass `verify`.

import type { Reader } from "../files/index.js";
import { type Citation, isPortableName } from "../format/index.js";
import { type AnyRun, locateRun, readVerifiedRun, runIn, type Store, type StoredRun } from "../read/index.js";
import { verifyBeforeUse } from "../verify/index.js";
import { ReplayError } from "./errors.js";

export interface SourceRun {
  run: StoredRun;
  citation: Citation;
  /** The store that holds the run. The runs that it cites are looked for there. */
  store?: Store;
}

export async function openSource(location: string | Reader): Promise<SourceRun> {
  if (typeof location !== "string") return openVerified("The run", runIn(location));
  return openVerified(location, await locateRun(location));
}

export async function openCited({ store }: SourceRun, { id, head }: Citation): Promise<SourceRun> {
  if (store === undefined || !isPortableName(id) || (await store.run(id).files.list("")) === undefined) {
    throw new ReplayError("unverified-run", `The run ${id} is not in the folder of the run that cites it.`);
  }
  const cited = await openVerified(`The run ${id}`, store.run(id));
  if (cited.citation.head === head) return cited;
  throw new ReplayError("unverified-run", `The run ${id} does not have the head by which it is cited.`);
}

export async function openVerified(name: string, handle: AnyRun): Promise<SourceRun> {
  const { files: reader, store } = handle;
  const checked = await verifyBeforeUse(handle);
  if ("head" in checked)
    return { run: await readVerifiedRun(reader), citation: { id: checked.id, head: checked.head }, store };
  throw new ReplayError(
    "unverified-run",
    `${name} does not verify: ${checked.reason}. \`stagewire verify\` gives the full report.`,
  );
}
