// The verifier's rows as plain sentences that name the run, the stage and the file.

import type { Entry } from "../../format/index.js";
import { fileOf, type StoredRecord, type StoredRun } from "../../read/index.js";
import { cachedPerObject, counted, groupBy } from "../../util/index.js";
import { REASON_CODES, type ReasonCode, type Row } from "../../verify/index.js";
import { causesIn, type FailureGroup, hasCode, WHOLE_RUN_GONE } from "./causes.js";
import { type CheckedEvidence, isAboutPolicy, isDamage } from "./check.js";
import { entryName } from "./content.js";
import { type TestedRule, testedRules } from "./rules.js";
import { few, inQuotes, sentence } from "./wording.js";

export interface ExplainedProblem {
  text: string;
  /** The runs that it is about, each with the stage if there is one. */
  places: { run: string; stage?: string }[];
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

/** What was damaged, each cause once, and then each broken rule. Where there is no verdict, what stood in its way. */
export const explainedProblems = cachedPerObject((checked: CheckedEvidence): ExplainedProblem[] => {
  const { result, rows } = checked;
  if (result === "PASS") return [];
  const runs = new Map<string | undefined, StoredRun | undefined>(checked.runs.map(({ id, run }) => [id, run]));
  const ownerOf = (id?: string, file?: string): Owner | undefined => {
    const run = runs.get(id);
    return run && fileOwnersOf(run).get(file);
  };
  const placeOf = ({ run, subject }: Row): ExplainedProblem["places"] =>
    run === undefined ? [] : [{ run, stage: ownerOf(run, subject)?.stored.node }];
  const causes: FailureGroup[] =
    result === "NOT-RUN"
      ? rows.filter(isObstacle).map((row) => [row])
      : [...groupBy(rows.filter(isDamage), ({ run }) => run)]
          .flatMap(([id, failed]) => causesIn(failed, runs.get(id), (file) => ownerOf(id, file)?.stored.file))
          .sort(([a], [b]) => Number(namesChange(b)) - Number(namesChange(a)));
  const problems = [
    ...causes.map((cause) => ({ text: explain(cause, runs.get(cause[0].run)), places: placeOf(cause[0]) })),
    ...testedRules(checked)
      .filter((tested) => tested.result === result)
      .map((tested) => {
        const firstOfEachRun = [...groupBy(tested.exceptions, ({ run }) => run).values()];
        return { text: explainRule(tested), places: firstOfEachRun.flatMap(([row]) => placeOf(row)) };
      }),
  ];
  return [...new Map(problems.map((problem) => [problem.text, problem])).values()];
});

function namesChange({ code }: Row): boolean {
  return code !== undefined && (code in PREDICATES || WHOLE_RUN_GONE.includes(code));
}

function isObstacle(row: Row): boolean {
  const isOwnQuestion = ["authorship", "originality", "report", "selection"].includes(row.name);
  return row.result === "NOT-RUN" && !isOwnQuestion && !isAboutPolicy(row);
}

function explainRule({ rule, result, exceptions }: TestedRule): string {
  const ids = [...new Set(exceptions.flatMap(({ run }) => run ?? []))];
  const where = ids.length === 0 ? "" : ` in ${ids.length === 1 ? `run ${ids[0]}` : counted(ids.length, "run")}`;
  // The page has no flags.
  const reasons = exceptions.map(({ detail }) => detail.replace(/ \(--[\w-]+\)/g, ""));
  const state = result === "FAIL" ? "is not met" : "could not be tested";
  return sentence(`your rule ${inQuotes(rule)} ${state}${where}: ${few(reasons, "; ")}`);
}

function explain(cause: FailureGroup, run?: StoredRun): string {
  const [row] = cause;
  const { subject, code = "bad-member" } = row;
  if (!run && hasCode(row, WHOLE_RUN_GONE))
    return `Run ${row.run} is missing, and the ledger does not say that it was erased.`;
  const owner = run && fileOwnersOf(run).get(subject);
  // A record that cannot be read still has its stage in the manifest.
  const node = owner?.stored.node ?? run?.manifest?.chain.find(({ file }) => file === subject)?.stage;
  const ofStage = `${owner?.what ?? "the record"} of the stage ${inQuotes(node)} (file ${subject})`;
  const thing = node === undefined ? subject && `the file ${subject}` : ofStage;
  // If nothing else objects to a record, it may be the manifest's digest of it that was changed.
  const isAlone = code === "record-changed" && cause.length === 1;
  const predicate =
    thing && (isAlone ? "does not match the run's manifest, so one of them was changed" : PREDICATES[code]);
  const reason = REASON_CODES[code].replace(/`([^`]*)`/g, (_, name) => inQuotes(name));
  const text = predicate
    ? `${thing} ${predicate}`
    : thing
      ? `there is a problem with ${thing}. ${sentence(reason)}`
      : reason;
  const inRun = thing ? `In run ${row.run}, ${text}` : `Run ${row.run}: ${sentence(text)}`;
  return sentence(row.run === undefined ? text : inRun);
}
