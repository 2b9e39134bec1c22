import { mapBounded } from "../files/index.js";
import { claimText, EVALUATION, type PrmlClaim, PrmlError, type PrmlErrorCode, verdictOn } from "../format/index.js";
import { isComplete, type ListedRun, locateRun, type RunHandle, readEvaluation, readRun } from "../read/index.js";
import { messageOf, quoted } from "../util/index.js";
import { verifyBeforeUse } from "../verify/index.js";
import { loadAmendments } from "./amendments.js";
import { assertDataset, assertLocked, type ManifestFile } from "./files.js";

/** What `verifyManifest` checks a manifest against. */
export interface VerifyManifestOptions {
  /** An observed value to judge. It is taken on trust. */
  observed?: number | string;
  /** Instead of `observed`: the location of a run that `evaluate` recorded. */
  run?: string;
  /** The hash that was published, in place of the lock beside the file. */
  expectedHash?: string;
  /** A file that must have the manifest's `dataset.hash`. */
  dataset?: string;
}

/** Whether a manifest is as it was locked, and whether its claim held. */
export interface ManifestReport {
  /**
   * `pass`, `fail`: the verdict. `locked`: the manifest holds, and no value was given. `tampered`: the manifest or the
   * run has changed. `unmet`: there is no lock, or the data set or the run is not this manifest's.
   */
  result: "pass" | "fail" | "locked" | "tampered" | "unmet";
  /** Why it is `tampered` or `unmet`. */
  detail?: string;
  claim?: PrmlClaim;
  /** The hashes of the manifests that this one amends, oldest first, as far as they are known. */
  amends: string[];
  observed?: number;
  /**
   * The run that gave the value. PRML's tier L2 means a start record and a final record, neither anchored. An
   * incomplete run may lack cases.
   */
  run?: { id: string; head: string; tier: "L2"; complete: boolean };
  /** The store's other runs that are, or may be, tries at this claim. */
  others?: OtherTry[];
}

const REFUSALS: Partial<Record<PrmlErrorCode, "tampered" | "unmet">> = {
  "manifest-changed": "tampered",
  "not-locked": "unmet",
  "dataset-mismatch": "unmet",
};

/** Checks a manifest, or one with its amendments, against its lock and then a value. Throws only for bad input. */
export async function verifyManifest(
  files: string | readonly string[],
  options: VerifyManifestOptions = {},
): Promise<ManifestReport> {
  if (options.run !== undefined && options.observed !== undefined) {
    throw new PrmlError("bad-observed", "Give a run or an observed value, not both.");
  }
  try {
    const chain = await loadAmendments(files);
    const manifest = chain.at(-1) as ManifestFile;
    const { claim } = manifest;
    assertLocked(manifest, options.expectedHash || undefined);
    if (options.dataset !== undefined) await assertDataset(options.dataset, claim);
    const known = { claim, amends: chain.flatMap(({ priorHash }) => priorHash ?? []) };
    if (options.run !== undefined) return { ...(await judgeRun(options.run, claim)), ...known };
    if (options.observed === undefined) return { result: "locked", ...known };
    const observed = observedValue(options.observed);
    return { result: verdictOn(claim, observed), ...known, observed };
  } catch (error) {
    const result = error instanceof PrmlError && REFUSALS[error.code];
    if (!result) throw error;
    return { result, detail: messageOf(error), amends: [] };
  }
}

function observedValue(given: number | string): number {
  const isDecimal = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(String(given).trim());
  if (isDecimal && Number.isFinite(Number(given))) return Number(given);
  throw new PrmlError(
    "bad-observed",
    `The observed value must be a finite number, such as 0.85; it is ${quoted(String(given))}.`,
  );
}

async function judgeRun(location: string, claim: PrmlClaim): Promise<Omit<ManifestReport, "amends">> {
  const place = await locateRun(location);
  const checked = await verifyBeforeUse(place);
  if ("row" in checked) {
    const detail = `${location} does not verify (${checked.reason}). \`stagewire verify\` says more.`;
    return { result: checked.row.result === "FAIL" ? "tampered" : "unmet", detail };
  }
  const run = await readRun(place.files);
  const evaluation = await readEvaluation(run);
  if (evaluation === undefined) return { result: "unmet", detail: `${location} was not recorded by evaluate().` };
  const { claim: its, observed, verdict, problem } = evaluation;
  if (its && its.hash !== claim.hash) {
    return {
      result: "unmet",
      detail: `${location} is a run of another manifest: ${claimText(its)}, with the hash ${its.hash}.`,
    };
  }
  if (verdict === undefined) {
    const result = problem?.code === "no-result" || problem?.code === "dataset-mismatch" ? "unmet" : "tampered";
    return { result, detail: `${location} gives no verdict: ${problem?.detail} (${problem?.code}).` };
  }
  return {
    result: verdict,
    observed,
    run: { id: checked.id, head: checked.head, tier: "L2", complete: isComplete(run) },
    others: await otherTries(place, claim),
  };
}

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

/**
 * The store's other runs with the same `claim_id`, and those that cannot be ruled out. A pass means little if it is
 * the best of ten, or if the bar was lowered until one passed.
 */
async function otherTries({ store, id: own }: RunHandle, claim: PrmlClaim): Promise<OtherTry[]> {
  async function judge({ id, started, state, stages }: ListedRun): Promise<OtherTry[]> {
    if (state === "erased" || state === "unreadable") return [{ id, started, note: `it is ${state}` }];
    if (state === "deleted") return [{ id, started, note: "it is in the ledger, but not here" }];
    if (id === own || !stages.includes(EVALUATION.startStage)) return [];
    const run = store.run(id);
    const { claim: its, problem, ...result } = (await readEvaluation(await readRun(run.files))) ?? {};
    if (its && its.id !== claim.id) return [];
    const checked = await verifyBeforeUse(run);
    const note = "row" in checked ? `it does not verify (${checked.reason})` : problem?.detail;
    return [{ id, started, claim: its, ...(note === undefined ? result : { note }) }];
  }
  return (await mapBounded(await store.runs(), ({ listed }) => judge(listed))).flat();
}
