// The verifier's rows as plain sentences that name the run, the stage and the file.

import type { Entry } from "../../format/index.js";
import { fileOf, type StoredRecord, type StoredRun } from "../../read/index.js";
import { REASON_CODES, type ReasonCode, type Row, ruleOf } from "../../verify/index.js";
import type { CheckedEvidence } from "./check.js";
import { cachedPerObject, entryName } from "./content.js";
import { inQuotes, sentence } from "./wording.js";

export interface ExplainedProblem {
  text: string;
  /** The rows that `text` explains. There can be several: a changed file fails its pack's checksum and its record. */
  rows: [Row, ...Row[]];
  run?: string;
  node?: string;
}

const CHANGED = "was changed after it was recorded";
const MISSING = "is missing";

const PREDICATES: Partial<Record<ReasonCode, string>> = {
  "artifact-changed": CHANGED,
  "record-changed": CHANGED,
  "pack-file-changed": CHANGED,
  "missing-file": MISSING,
  "pack-file-missing": MISSING,
  "pack-file-unlisted": "was added after the pack was made",
  "broken-link": "does not follow from the record before it",
};

interface Owner {
  stored: StoredRecord;
  /** What the file holds, such as "the output “answer”". */
  what: string;
}

/** Maps each file of a run to the record that it belongs to. */
export const fileOwnersOf = cachedPerObject((run: StoredRun): Map<string | undefined, Owner> => {
  const owners = new Map<string | undefined, Owner>();
  const add = (stored: StoredRecord, side: string, entries: Entry[]): void => {
    for (const entry of entries) {
      const file = fileOf(stored, entry);
      if (file && !owners.has(file)) owners.set(file, { stored, what: `the ${side} ${inQuotes(entryName(entry))}` });
    }
  };
  // An input may be kept as the file of the output that it came from.
  for (const stored of run.records) add(stored, "output", stored.record.outputs);
  for (const stored of run.records) {
    const { inputs, stagewire } = stored.record;
    add(stored, "input", stagewire?.input ? [...inputs, stagewire.input] : inputs);
    owners.set(stored.file, { stored, what: "the record" });
  }
  return owners;
});

/** The failed checks or, where there is no verdict, the checks that could not be made. */
export const problemsOf = cachedPerObject(({ result, rows, runs }: CheckedEvidence): ExplainedProblem[] => {
  const wanted = rows.filter((row) => (result === "NOT-RUN" ? isObstacle(row) : row.result === "FAIL"));
  const byId = new Map(runs.map(({ id, run }) => [id, run]));
  const findings = new Map<string, ExplainedProblem>();
  for (const row of wanted) {
    const finding = explain(row, byId.get(row.run ?? ""));
    if (!findings.get(finding.text)?.rows.push(row)) findings.set(finding.text, finding);
  }
  return [...findings.values()];
});

function isObstacle({ result, name }: Row): boolean {
  return result === "NOT-RUN" && !["authorship", "originality", "report", "selection"].includes(name);
}

function explain(row: Row, run?: StoredRun): ExplainedProblem {
  const { subject, code = "bad-member" } = row;
  const owner = run && fileOwnersOf(run).get(subject);
  // A record that cannot be read still has its stage in the manifest.
  const node = owner?.stored.node ?? run?.manifest?.chain.find(({ file }) => file === subject)?.stage;
  const ofStage = `${owner?.what ?? "the record"} of the stage ${inQuotes(node)} (file ${subject})`;
  const thing = node === undefined ? subject && `the file ${subject}` : ofStage;
  const predicate = thing && PREDICATES[code];
  const reason = ruleOf(row) ? `by your policy, ${row.detail}` : REASON_CODES[code];
  const text = predicate
    ? `${thing} ${predicate}`
    : thing
      ? `there is a problem with ${thing}. ${sentence(reason)}`
      : reason;
  const inRun = thing ? `In run ${row.run}, ${text}` : `Run ${row.run}: ${sentence(text)}`;
  return { text: sentence(row.run === undefined ? text : inRun), rows: [row], run: row.run, node: owner?.stored.node };
}
