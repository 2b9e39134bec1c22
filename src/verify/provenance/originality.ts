// When the head existed (§6, R8): by the folder's own anchors, and by those of the batches that hold it.
import { ANCHORS_FOLDER } from "../../format/layout.js";
import type { Reader } from "../reader.js";
import { fail, pass, type Row } from "../report.js";
import { parseAnchor } from "./anchor-file.js";
import { checkProof } from "./methods/check-proof.js";
import type { Verdict } from "./methods/verdict.js";
import { DEFAULT_CLOCK_TOLERANCE, type Roots } from "./roots.js";
import { readSideFiles } from "./side-files.js";
import { formatDuration, formatInstant } from "./time.js";

export const ORIGINALITY = "originality";

export interface Anchored {
  reader: Reader;
  id?: string;
  head: string;
  store?: Reader;
  /** The latest time that the records claim. NaN if unknown. */
  stated: number;
}

/** `existedBy` is Infinity unless an anchor passes. */
export async function checkAnchors(subject: Anchored, roots: Roots): Promise<{ rows: Row[]; existedBy: number }> {
  const rows: Row[] = [];
  let existedBy = Infinity;
  const report = (verdict: Verdict, path: string): void => {
    const row = rowOf(verdict, subject.stated, roots);
    if (row.result === "PASS" && verdict.result === "PASS") existedBy = Math.min(existedBy, verdict.existedBy);
    rows.push({ ...row, subject: path });
  };
  for (const file of await readSideFiles(subject.reader, ANCHORS_FOLDER)) {
    const anchor = parseAnchor(file, subject.head);
    if ("result" in anchor) report(anchor, file.path);
    else report(await checkProof(anchor, roots), file.path);
  }
  return { rows, existedBy };
}

function rowOf(verdict: Verdict, stated: number, roots: Roots): Row {
  if (verdict.result !== "PASS") {
    return { result: verdict.result, name: ORIGINALITY, detail: verdict.detail, code: verdict.code };
  }
  const bound = `existed by ${formatInstant(verdict.existedBy)}, according to ${verdict.witness}`;
  if (Number.isNaN(stated)) return pass(ORIGINALITY, `${bound}; it could have been rewritten at any time before that`);
  const own = `its own last time, ${formatInstant(stated)}`;
  const tolerance = roots.clockTolerance ?? DEFAULT_CLOCK_TOLERANCE;
  const window = verdict.existedBy - stated;
  if (window >= 0) return pass(ORIGINALITY, `${bound}; tamper window: ${formatDuration(window)} from ${own}`);
  const ahead = `${own}, is ${formatDuration(-window)} later`;
  return -window <= tolerance * 1000
    ? pass(ORIGINALITY, `${bound}; tamper window: none, as ${ahead} (the tolerance is ${tolerance} s)`)
    : fail(ORIGINALITY, "anchor-before-record", `${bound}, yet ${ahead} (the tolerance is ${tolerance} s)`);
}
