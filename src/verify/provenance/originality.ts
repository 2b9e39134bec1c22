// Checks by when a head existed (§6, R8), from its own anchors and those of the ledger batches that cover it.

import type { Reader } from "../../files/index.js";
import { ANCHORS_FOLDER, BATCH_METHOD } from "../../format/index.js";
import { type AnyRun, readSideFiles, type Store } from "../../read/index.js";
import { checkMembership, type Membership } from "../ledger/membership.js";
import { fail, pass, type Row } from "../report.js";
import { parseAnchor } from "./anchor-file.js";
import { checkProof } from "./methods/check-proof.js";
import { combineVerdicts, type ProofVerdict } from "./methods/verdict.js";
import { DEFAULT_CLOCK_TOLERANCE, type Roots } from "./roots.js";
import { formatDuration, formatInstant } from "./time.js";

export const ORIGINALITY = "originality";

interface AnchorSubject {
  sideFiles: Pick<AnyRun, "anchors">;
  id?: string;
  head: string;
  store?: Store;
  /** The latest time that the records claim. NaN if unknown. */
  stated: number;
  /** No tamper window is reported for a batch: its runs ended before it was made, so their windows are longer. */
  isBatch?: boolean;
}

/** `existedBy` is Infinity unless an anchor passes. */
export async function checkAnchors(subject: AnchorSubject, roots: Roots): Promise<{ rows: Row[]; existedBy: number }> {
  const rows: Row[] = [];
  let existedBy = Infinity;
  const report = (verdict: ProofVerdict, path: string): void => {
    const row = rowOf(verdict, subject, roots);
    if (row.result === "PASS" && verdict.result === "PASS") existedBy = Math.min(existedBy, verdict.existedBy);
    rows.push({ ...row, subject: path });
  };
  for (const file of await subject.sideFiles.anchors()) {
    const anchor = parseAnchor(file, subject.head);
    if ("result" in anchor) report(anchor, file.path);
    else if (anchor.method !== BATCH_METHOD) report(await checkProof(anchor, roots), file.path);
    else {
      const membership = await checkMembership({ ...subject, proof: anchor.proof });
      rows.push(...membership.rows.map((row) => ({ subject: file.path, ...row })));
      const verdict = await checkCoveringBatches(membership.coveredBy, roots);
      if (verdict) report(verdict, file.path);
    }
  }
  return { rows, existedBy };
}

type Batch = Membership["coveredBy"][number];

// Cached by the batch's reader, which all runs of a store share, so that each proof is checked once.
const batchVerdicts = new WeakMap<Reader, { roots: Roots; verdict: Promise<ProofVerdict | undefined> }>();

/** The verdict of the earliest batch whose anchor passes. If none passes, that of the earliest anchored batch. */
function checkCoveringBatches(batches: readonly Batch[], roots: Roots, from = 0): Promise<ProofVerdict | undefined> {
  const batch = batches[from];
  if (batch === undefined) return Promise.resolve(undefined);
  const known = batchVerdicts.get(batch.folder);
  if (known?.roots === roots) return known.verdict;
  const verdict = checkBatch(batch, roots).then(async (own) => {
    if (own?.result === "PASS") return own;
    const later = await checkCoveringBatches(batches, roots, from + 1);
    return later?.result === "PASS" ? later : (own ?? later);
  });
  batchVerdicts.set(batch.folder, { roots, verdict });
  return verdict;
}

async function checkBatch({ digest, folder }: Batch, roots: Roots): Promise<ProofVerdict | undefined> {
  const verdicts: ProofVerdict[] = [];
  for (const file of await readSideFiles(folder, ANCHORS_FOLDER)) {
    const anchor = parseAnchor(file, digest);
    verdicts.push("result" in anchor ? anchor : await checkProof(anchor, roots));
  }
  const verdict = combineVerdicts(verdicts);
  if (verdict?.result === "PASS") return { ...verdict, witness: `${verdict.witness}, through the batch ${digest}` };
  return verdict && { ...verdict, detail: `an anchor of the batch ${digest}: ${verdict.detail}` };
}

function rowOf(verdict: ProofVerdict, { stated, isBatch }: AnchorSubject, roots: Roots): Row {
  if (verdict.result !== "PASS") {
    return { result: verdict.result, name: ORIGINALITY, detail: verdict.detail, code: verdict.code };
  }
  const bound = `existed by ${formatInstant(verdict.existedBy)}, according to ${verdict.witness}`;
  if (Number.isNaN(stated)) return pass(ORIGINALITY, `${bound}; it could have been rewritten at any time before that`);
  const own = `its own last time, ${formatInstant(stated)}`;
  const tolerance = roots.clockTolerance ?? DEFAULT_CLOCK_TOLERANCE;
  const window = verdict.existedBy - stated;
  const ahead = `${own}, is ${formatDuration(-window)} later (the tolerance is ${tolerance} s)`;
  if (-window > tolerance * 1000) return fail(ORIGINALITY, "anchor-before-record", `${bound}, yet ${ahead}`);
  if (isBatch) return pass(ORIGINALITY, `the ledger up to this batch ${bound}`);
  const length = window >= 0 ? `${formatDuration(window)} from ${own}` : `none, as ${ahead}`;
  return { ...pass(ORIGINALITY, `${bound}; tamper window: ${length}`), window: Math.max(0, Math.ceil(window / 1000)) };
}
