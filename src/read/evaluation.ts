// A run that `evaluate` recorded, read as the claim that it was made for and the value that it observed.

import { ReadError } from "../files/index.js";
import {
  EVALUATION,
  faultOf,
  LINKAGE_FINAL,
  LINKAGE_START,
  type LinkageFinal,
  type LinkageStart,
  MAX_PRML_BYTES,
  type PrmlClaim,
  type PrmlDocument,
  PrmlError,
  prmlManifestOf,
  prmlText,
  readPrml,
  type Shape,
  VERDICT_CODES,
  verdictOn,
} from "../format/index.js";
import { listed, precedes, sha256Hex } from "../util/index.js";
import { readEntry } from "./content.js";
import type { StoredRecord, StoredRun } from "./run.js";

export type LinkageCode =
  "malformed" | "chain-broken" | "chronology" | "manifest-mismatch" | "dataset-mismatch" | "verdict-mismatch";

/** A `verdict` means that the records link the result to the claim (PRML's tier L2). Without one, `problem` says why. */
export interface Evaluation {
  /** Absent if the manifest in the run cannot be read. */
  claim?: PrmlClaim;
  observed?: number;
  /** Worked out from the claim and the observed value, never taken from the run. */
  verdict?: "pass" | "fail";
  problem?: { code: LinkageCode | "no-result"; detail: string };
}

class LinkageFault extends Error {
  constructor(
    readonly code: LinkageCode | "no-result",
    message: string,
  ) {
    super(message);
  }
}

/** `undefined` for a run that is no evaluation. Verify the run too: this checks only the files that it reads. */
export async function readEvaluation(run: StoredRun): Promise<Evaluation | undefined> {
  const [first] = run.records;
  if (first?.record.stage.name !== EVALUATION.startStage) return undefined;
  let claim: PrmlClaim | undefined;
  try {
    if (run.problems[0] !== undefined) throw new LinkageFault("chain-broken", run.problems[0]);
    claim = prmlManifestOf(await documentIn(run, first, EVALUATION.manifest)).claim;
    const start = await linkageIn<LinkageStart>(run, first, EVALUATION.start, LINKAGE_START);
    const [last, another] = run.records.filter(({ record }) => record.stage.name === EVALUATION.resultStage);
    if (another) throw new LinkageFault("malformed", "the run has more than one result");
    if (last?.record.outcome.class !== "ok") throw new LinkageFault("no-result", "the evaluation did not finish");
    const final = await linkageIn<LinkageFinal>(run, last, EVALUATION.final, LINKAGE_FINAL);
    const { observed } = final.result;
    const verdict = verdictOn(claim, observed);
    checkLinkage(start, final, claim, verdict);
    if (start.run.id !== first.record.run_id) throw new LinkageFault("chain-broken", "the linkage is of another run");
    const raw = await textIn(run, last, EVALUATION.observed);
    if (sha256Hex(raw) !== final.result.digest || Number(raw) !== observed) {
      throw new LinkageFault("chain-broken", "the final record does not give the result that the run holds");
    }
    return { claim, observed, verdict };
  } catch (error) {
    if (!(error instanceof LinkageFault || error instanceof PrmlError || error instanceof ReadError)) throw error;
    return {
      claim,
      problem: { code: error instanceof LinkageFault ? error.code : "malformed", detail: error.message },
    };
  }
}

/** Checks 2 to 7 of PRML's draft on linkage, in the draft's order. */
function checkLinkage(start: LinkageStart, final: LinkageFinal, claim: PrmlClaim, verdict: "pass" | "fail"): void {
  const { start_hash, result, ...repeated } = final;
  const checks: [holds: boolean, LinkageCode, string][] = [
    [start_hash === sha256Hex(prmlText(start)), "chain-broken", "the final record names another start record"],
    [prmlText(repeated) === prmlText(start), "chain-broken", "the final record does not repeat the start record"],
    [precedes(start.run.started_at, result.finished_at), "chronology", "it did not start before it finished"],
    [start.manifest_hash === claim.hash, "manifest-mismatch", "the linkage names another manifest than the run holds"],
    [
      start.run.dataset_hash === claim.dataset.hash,
      "dataset-mismatch",
      "it ran on another data set than the manifest's",
    ],
    [result.exit_code === VERDICT_CODES[verdict], "verdict-mismatch", `it states another verdict than ${verdict}`],
  ];
  const failed = checks.find(([holds]) => !holds);
  if (failed) throw new LinkageFault(failed[1], failed[2]);
}

async function linkageIn<Linkage>(run: StoredRun, stored: StoredRecord, name: string, shape: Shape): Promise<Linkage> {
  const { value } = await documentIn(run, stored, name);
  const unknown = new Set<string>();
  const problem = faultOf(shape, value, unknown)?.detail ?? (unknown.size > 0 && `unknown fields: ${listed(unknown)}`);
  if (problem) throw new LinkageFault("malformed", `${name}: ${problem}`);
  return value as Linkage;
}

async function documentIn(run: StoredRun, stored: StoredRecord, name: string): Promise<PrmlDocument> {
  return readPrml(await textIn(run, stored, name), name, "canonical");
}

async function textIn(run: StoredRun, stored: StoredRecord, name: string): Promise<string> {
  const entry = stored.record.outputs.find((output) => output.name === name);
  if (entry === undefined || entry.cuts) {
    throw new LinkageFault("no-result", entry ? `a secret was cut from ${name}` : `the run does not hold ${name}`);
  }
  return new TextDecoder().decode(await readEntry(run, stored, entry, 2 * MAX_PRML_BYTES));
}
