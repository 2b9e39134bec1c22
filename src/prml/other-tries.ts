// A pass means little if it is the best of ten, or if the bar was lowered until one passed.

import { listRuns } from "../catalog/index.js";
import { mapBounded, within } from "../files/index.js";
import { EVALUATION, type PrmlClaim } from "../format/index.js";
import { type ListedRun, type RunPlace, readEvaluation, readRun } from "../read/index.js";
import { verifyBeforeUse } from "../verify/index.js";

/** Another run in the store that tried the same claim, or may have. */
export interface OtherTry {
  id: string;
  started: string | null;
  /** Absent for a run that was erased or cannot be read. Its hash differs if it is another manifest of this claim. */
  claim?: PrmlClaim;
  observed?: number;
  verdict?: "pass" | "fail";
  /** Why it has no verdict. */
  note?: string;
}

/** The store's other runs with the same `claim_id`, and those that cannot be ruled out. */
export async function otherTries({ store, id: own }: RunPlace, claim: PrmlClaim): Promise<OtherTry[]> {
  async function judge({ id, started, state, stages }: ListedRun): Promise<OtherTry[]> {
    if (state === "erased" || state === "unreadable") return [{ id, started, note: `it is ${state}` }];
    if (state === "deleted") return [{ id, started, note: "it is in the ledger, but not here" }];
    if (id === own || !stages.includes(EVALUATION.startStage)) return [];
    const reader = within(store, id);
    const { claim: its, problem, ...result } = (await readEvaluation(await readRun(reader))) ?? {};
    if (its && its.id !== claim.id) return [];
    const checked = await verifyBeforeUse(reader, store);
    const note = "row" in checked ? `it does not verify (${checked.reason})` : problem?.detail;
    return [{ id, started, claim: its, ...(note === undefined ? result : { note }) }];
  }
  return (await mapBounded(await listRuns(store), judge)).flat();
}
