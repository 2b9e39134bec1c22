// The rules that each run must keep.

import { traceCopies } from "../../lineage/index.js";
import type { AnyRun } from "../../read/index.js";
import { memoized, parseDuration } from "../../util/index.js";
import { isInconsistency, isShortfall, windowOf } from "../answers.js";
import { formatDuration } from "../provenance/time.js";
import type { Row } from "../report.js";
import { checkBefore } from "./before.js";
import { KnownNames } from "./known-names.js";
import { checkNeverCopied } from "./never-copied.js";
import { type AuditPolicy, namesInPolicy, RUN_RULES, type Rule } from "./policy.js";
import { readContinued, readRunEvidence } from "./run-evidence.js";
import { checkStages, checkTrustRule } from "./stage-rules.js";
import { broken, type Exception, ruleOf, ruleRows, unsettled } from "./verdict.js";
import { checkModels, checkOrigins } from "./wire-rules.js";

/** `rows` are those of the run's other checks, which were made with the policy's requirements. `known` has the
 * other runs of the evidence, if there are any. */
export async function checkRunRules(
  policy: AuditPolicy,
  { files, store }: AnyRun,
  rows: Row[],
  known = new KnownNames(),
): Promise<Row[]> {
  if (!RUN_RULES.some((rule) => policy[rule])) return [];
  const { require, models, origins, stages, before, trust, neverCopied, maxWindow } = policy;
  const run = await readRunEvidence(files, !rows.some(isInconsistency));
  const named = Object.values(namesInPolicy(policy)).flat();
  if (named.length > 0 || neverCopied) run.continued = await readContinued(run, store);
  const unknown = await known.unknownOf(named, [run, ...(run.continued?.runs ?? [])]);
  const traced = memoized(() => traceCopies(run, run.continued?.runs));
  const ruled = [
    require && checkRequire(require, rows, run.manifest ? run.unsound : run.mayLackAny),
    models && (await checkModels(models, run, policy)),
    origins && checkOrigins(origins, run, policy),
    stages &&
      checkStages(
        stages.filter((name) => !unknown.has(name)),
        run,
      ),
    before && (await checkBefore(before, run, unknown)),
    trust && checkTrustRule(trust, run, run.unsound ? [] : await traced()),
    neverCopied && (await checkNeverCopied(policy, run, traced, known)),
    maxWindow && checkWindow(maxWindow, rows, run.unsound),
  ].flatMap((found) => found || []);
  return RUN_RULES.flatMap((rule) => {
    const own = ruled.filter((row) => ruleOf(row) === rule);
    const doubts = [...new Set(namesInPolicy(policy)[rule])].flatMap((name) =>
      unknown.has(name) ? known.exceptionFor(name) : [],
    );
    return doubts.length === 0
      ? own
      : [...own.filter(({ result }) => result !== "PASS"), ...ruleRows(rule, doubts, "")];
  });
}

/** A NOT RUN row for each of `rules` that the policy has, for evidence on which they cannot be checked. */
export function unsettledRules(policy: AuditPolicy, rules: readonly Rule[], why: string): Row[] {
  return rules.flatMap((rule) => (policy[rule] ? ruleRows(rule, [unsettled(why)], "") : []));
}

function checkRequire(required: readonly string[], rows: Row[], doubt?: string): Row[] {
  const unmet = required.flatMap((requirement) => {
    const row = rows.find((row) => isShortfall(row, requirement));
    return row ? broken(`${requirement} is required, but ${row.detail}`) : [];
  });
  const untraced = required.includes("sourced")
    ? rows.find(({ name, result }) => name === "sourced" && result === "NOT-RUN")
    : undefined;
  const why = doubt ?? (untraced && `sourced is required, but ${untraced.detail}`);
  const exceptions = unmet.length === 0 && why ? [unsettled(why)] : unmet;
  const isExempt = required.includes("sourced") && !rows.some(({ name }) => name === "sourced");
  const shown = required.filter((requirement) => !isExempt || requirement !== "sourced").join(", ");
  const parts = [
    (shown || !isExempt) && `what is required is there: ${shown || "nothing"}`,
    isExempt && "sourced was not tested, since an ingest makes no claims",
  ];
  return ruleRows("require", exceptions, parts.filter(Boolean).join("; "));
}

function checkWindow(most: string, rows: Row[], unsound?: string): Row[] {
  const rowsFor = (...exceptions: Exception[]): Row[] =>
    ruleRows("maxWindow", exceptions, `a trusted anchor came within ${most} of the run's end`);
  const seconds = windowOf(rows);
  if (seconds === null) return rowsFor(unsettled("no anchor checks against a root that was given"));
  if (seconds * 1000 <= parseDuration(most)) return unsound ? rowsFor(unsettled(unsound)) : rowsFor();
  return rowsFor(
    broken(`its first trusted anchor came ${formatDuration(seconds * 1000)} after its end, not within ${most}`),
  );
}
