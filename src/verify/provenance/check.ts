// Checks the files beside a chain: signatures show who made it, and anchors show by when it existed.

import type { AnyRun, Store } from "../../read/index.js";
import type { VerifyOptions } from "../options.js";
import { fail, notRun, type Row } from "../report.js";
import { AUTHORSHIP, checkSignature } from "./authorship.js";
import { checkAnchors, ORIGINALITY } from "./originality.js";
import type { Roots } from "./roots.js";

export interface ProvenanceSubject {
  /** Those of a run or of a batch. */
  sideFiles: Pick<AnyRun, "signatures" | "anchors">;
  id?: string;
  head: string;
  /** The latest time that its records claim. */
  latestTime?: string;
  /** The record files. If no anchor passes, each gets an "unanchored" row (§6). */
  records?: string[];
  /** The store that holds the run and its ledger. */
  store?: Store;
  isBatch?: boolean;
}

const NO_ROOTS: Roots = {};

export async function checkProvenance(subject: ProvenanceSubject, options: VerifyOptions = {}): Promise<Row[]> {
  const { roots = NO_ROOTS, require = [] } = options;
  const stated = Date.parse(subject.latestTime ?? "");
  const { rows: originality, existedBy } = await checkAnchors({ ...subject, stated }, roots);
  const rows: Row[] = [];
  for (const file of await subject.sideFiles.signatures()) {
    rows.push(await checkSignature(file, { head: subject.head, stated, existedBy }, roots));
  }
  if (require.includes("signed") && !rows.some(({ result }) => result === "PASS")) {
    rows.push(fail(AUTHORSHIP, "signature-required", "no signature is by a key that a trust file (--trust) accepts"));
  } else if (rows.length === 0) {
    rows.push(notRun(AUTHORSHIP, "unsigned", "there is no signature, so nothing shows who made it"));
  }
  rows.push(...originality);
  if (existedBy < Infinity) return rows;
  if (require.includes("anchored")) {
    rows.push(fail(ORIGINALITY, "anchor-required", "no anchor checks against a root that was given"));
  }
  const detail = "unanchored: this verifier can establish consistency, not originality";
  return rows.concat((subject.records ?? [undefined]).map((file) => notRun(ORIGINALITY, "unanchored", detail, file)));
}
