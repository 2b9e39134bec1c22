// Opens a run to compare or replay it, and refuses one that does not pass `verify`.

import { type Reader, within } from "../files/index.js";
import { type Citation, isPortableName } from "../format/index.js";
import { locateRun, readRun, type StoredRun } from "../read/index.js";
import { verifyBeforeUse } from "../verify/index.js";
import { ReplayError } from "./errors.js";

export interface SourceRun {
  run: StoredRun;
  citation: Citation;
  /** The folder that holds the run. The runs that it cites are looked for there. */
  store?: Reader;
}

export async function openSource(location: string | Reader): Promise<SourceRun> {
  if (typeof location !== "string") return verified("The run", location);
  const { reader, store } = await locateRun(location);
  return verified(location, reader, store);
}

export async function openCited({ store }: SourceRun, { id, head }: Citation): Promise<SourceRun> {
  if (store === undefined || !isPortableName(id) || (await store.list(id)) === undefined) {
    throw new ReplayError("unverified-run", `The run ${id} is not in the folder of the run that cites it.`);
  }
  const cited = await verified(`The run ${id}`, within(store, id), store);
  if (cited.citation.head === head) return cited;
  throw new ReplayError("unverified-run", `The run ${id} does not have the head by which it is cited.`);
}

async function verified(name: string, reader: Reader, store?: Reader): Promise<SourceRun> {
  const checked = await verifyBeforeUse(reader, store);
  if ("head" in checked) return { run: await readRun(reader), citation: { id: checked.id, head: checked.head }, store };
  throw new ReplayError(
    "unverified-run",
    `${name} does not verify: ${checked.reason}. \`stagewire verify\` gives the full report.`,
  );
}
