// Runs the verifier of `stagewire verify` on the evidence, and groups its rows by run.

import { readOnly, within } from "../../files/index.js";
import { CITED_FOLDER, RUNS_FOLDER, Store } from "../../read/index.js";
import { groupBy } from "../../util/index.js";
import {
  type AuditPolicy,
  type CheckOptions,
  isShortfall,
  KnownNames,
  type Report,
  type Result,
  type Row,
  type RunAnswers,
  ruleOf,
  summarize,
  type TrustedKey,
  trustedKeys,
  type VerifyOptions,
  verifyLocated,
  withPolicyRead,
} from "../../verify/index.js";
import type { Evidence, ShownRun } from "./evidence.js";

/** The verifier's results for all the evidence, or for one of its runs. */
export interface CheckedEvidence {
  result: Result;
  /** A row about a run has `run` set, and its `subject` is a path within that run's folder. */
  rows: Row[];
  runs: CheckedRun[];
  keys: TrustedKey[];
  policy?: AuditPolicy;
  /** When the check ended. */
  time: string;
}

export interface CheckedRun extends ShownRun {
  rows: Row[];
  /** Absent if the verifier did not get as far as this run. */
  answers?: RunAnswers;
}

/** The verifier's report, and what of the user's own it was given. */
export interface Verification extends Pick<CheckedEvidence, "keys" | "policy"> {
  report: Report;
}

const IN_PACK = new RegExp(`^(?:${RUNS_FOLDER}|${CITED_FOLDER})/([^/]+)/(.+)$`, "s");

export async function checkEvidence(evidence: Evidence, given: VerifyOptions): Promise<CheckedEvidence> {
  const options = await withPolicyRead(given);
  const report = await reportOn(evidence, options);
  return groupedByRun(evidence, { report, keys: trustedKeys(options.roots?.trust), policy: options.policy });
}

export function groupedByRun(
  { kind, runs: shown }: Pick<Evidence, "kind" | "runs">,
  { report, keys, policy }: Verification,
): CheckedEvidence {
  const rows = report.rows.map((row): Row => {
    if (kind === "run") return { ...row, run: shown[0]?.id };
    // A row about a pack's checksums names only a file, so take the run from the file's path.
    const [, run, subject] = (row.run === undefined && IN_PACK.exec(row.subject ?? "")) || [];
    return run === undefined ? row : { ...row, run, subject };
  });
  const rowsByRun = groupBy(rows, ({ run }) => run);
  const answers = new Map(report.runs?.map((each) => [kind === "run" ? shown[0]?.id : each.id, each]));
  const runs = shown.map((run) => ({ ...run, rows: rowsByRun.get(run.id) ?? [], answers: answers.get(run.id) }));
  return { result: report.summary.result, rows, runs, keys, policy, time: new Date().toISOString() };
}

async function reportOn({ place, source, sourceStore }: Evidence, given: CheckOptions): Promise<Report> {
  if ("summary" in place) return place;
  const options = { ...given, sourceStore };
  if (source.runs === undefined) return verifyLocated(Promise.resolve(place), options);
  // As `stagewire verify STORE/ID` for each, except that a policy may use the names of all.
  const store = new Store(place.files);
  const knownNames = new KnownNames(source.runs.map((id) => store.run(id).files));
  const whole = { rows: [] as Row[], runs: [] as RunAnswers[], checked: true };
  for (const id of source.runs) {
    const folder = { files: readOnly(within(place.files, id), id), name: id, parent: async () => place };
    const { rows, runs = [], summary } = await verifyLocated(Promise.resolve(folder), { ...options, knownNames });
    for (const row of rows) {
      // An empty policy is no finding about a run, so it is said once.
      if (row.code !== "policy-empty") whole.rows.push({ ...row, run: id });
      else if (id === source.runs.at(-1)) whole.rows.push(row);
    }
    for (const answers of runs) whole.runs.push({ ...answers, id });
    whole.checked &&= summary.result !== "NOT-RUN";
  }
  return { ...summarize(whole.rows, whole.checked), runs: whole.runs };
}

export function resultOf({ rows, answers }: CheckedRun): Result {
  if (rows.some(({ result }) => result === "FAIL")) return "FAIL";
  const isSettled = !Object.values(answers?.rules ?? {}).includes("NOT-RUN");
  return answers?.consistency === "PASS" && isSettled ? "PASS" : "NOT-RUN";
}

/** Whether the row says only that a rule of the policy is not met, which is no sign of damage. */
export function isAboutPolicy(row: Row): boolean {
  return ruleOf(row) !== undefined || isShortfall(row);
}

export function isDamage(row: Row): boolean {
  return row.result === "FAIL" && !isAboutPolicy(row);
}

/** Keeps only the results that are about `run`. */
export function narrowedToRun(checked: CheckedEvidence, run: CheckedRun): CheckedEvidence {
  return { ...checked, result: resultOf(run), rows: run.rows, runs: [run] };
}
