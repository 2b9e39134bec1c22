import { digestBytes } from "../../format/index.js";
import type { CheckOptions } from "../options.js";
import { type Requirement, RULES } from "../policy/policy.js";
import { unsettledRules } from "../policy/run-rules.js";
import { notRun, type Report, summarize } from "../report.js";
import { AdditionsCheck } from "./additions.js";
import { checkOwnCoverage } from "./coverage.js";
import { Envelopes } from "./envelope.js";
import { Findings } from "./findings.js";
import { SOURCED } from "./sourced.js";

const NEEDS_THE_RUN: [name: string, Requirement | undefined, what: string][] = [
  ["links", undefined, "its place in a chain"],
  ["artifacts", "artifacts", "the bytes of its inputs and outputs"],
  ["completeness", "complete", "that its run is complete"],
  ["authorship", "signed", "who wrote it"],
  ["originality", "anchored", "when it existed: it shows consistency, not originality"],
];

/** Checks one record by itself. */
export function verifyRecord(file: string, bytes: Uint8Array, options: CheckOptions = {}): Report {
  const findings = new Findings();
  const envelopes = new Envelopes(findings);
  const examined = envelopes.examine(file, bytes, digestBytes(bytes));
  if (examined) {
    const { stage, prev } = examined.record;
    const misplaced = stage.index === "1" ? prev !== null : prev === null && examined.ours !== undefined;
    if (misplaced) findings.fail("links", "broken-link", 'prev must be null exactly when the index is "1"', file);
    checkOwnCoverage(examined, findings);
    const additions = new AdditionsCheck(findings);
    additions.add(examined);
    additions.finish();
    findings.passUnlessFailed("coverage", "it claims no completeness that its own lists deny");
  }
  envelopes.finish();
  for (const [name, requirement, what] of NEEDS_THE_RUN) {
    const required = requirement !== undefined && options.require?.includes(requirement) === true;
    findings.absent(required, name, "single-record", `one record alone cannot show ${what}`, file);
  }
  const rules = unsettledRules(options.policy ?? {}, RULES, "it needs the whole run");
  if (options.require?.includes(SOURCED)) rules.push(notRun(SOURCED, "single-record", "it needs the whole run", file));
  return summarize([...findings.rows, ...rules], findings.checked && rules.length === 0);
}
