// The rule `before`: each call of a stage began after an approval that said yes, and that was for the same thing.

import { decodedClassName } from "../../format/index.js";
import type { StoredRecord } from "../../read/index.js";
import { listed, precedes, quoted } from "../../util/index.js";
import type { Row } from "../report.js";
import { argumentOf, type CallInRun, comparable, HIDDEN, memberOf, returnedBy } from "./call-values.js";
import { type Approval, type AuditPolicy, approvalOf } from "./policy.js";
import type { RunEvidence } from "./run-evidence.js";
import { callsOf, isOk, nameOf, passDetail, unlessCallsMissing } from "./stage-rules.js";
import { broken, type Exception, ruleRows, unsettled } from "./verdict.js";

const UNREADABLE = "was withheld, cut or left out";

/** One call of the approving stage. Its values are read once, however many later calls it is tried for. */
interface Answer extends CallInRun {
  /** Its values of `same`, as `sharedValues` gives them. */
  values: SharedValue[];
  objection?: Promise<Exception | undefined>;
}

/** Comparable text, `HIDDEN`, or `undefined` for an argument that the call does not have. */
type SharedValue = string | typeof HIDDEN | undefined;

/** An approval whose name is in `unknown` is not looked for, since the name may be misspelt. */
export async function checkBefore(
  order: NonNullable<AuditPolicy["before"]>,
  run: RunEvidence,
  unknown: ReadonlySet<string>,
): Promise<Row[]> {
  const exceptions: Exception[] = [];
  for (const [name, approvals] of Object.entries(order)) {
    if (approvals.length === 0) exceptions.push(unsettled(`the policy lists no approval for ${quoted(name)}`));
    const calls = callsOf(name, run);
    for (const approval of calls.length > 0 ? approvals.map(approvalOf) : []) {
      if (unknown.has(approval.stage)) continue;
      const answers = await answersTo(approval, run);
      for (const call of calls) {
        const exception = await judge(call, approval, answers, run);
        if (exception)
          exceptions.push({ ...exception, detail: `${nameOf(call)} ${exception.detail}`, subject: call.file });
      }
    }
  }
  const holds = (name: string): string =>
    `each call of ${quoted(name)} began after ${(order[name] ?? []).map(approvalOf).map(describe).join(" and ")} had ended`;
  return ruleRows("before", unlessCallsMissing(exceptions, run), passDetail(Object.keys(order), run, holds));
}

function describe({ stage, same = [], result = {} }: Approval): string {
  const members = Object.entries(result).map(([name, value]) => `${quoted(name)}: ${quoted(String(value))}`);
  const returning = members.length > 0 ? ` that returned ${members.join(", ")}` : "";
  return `an ok ${quoted(stage)}${withTheSame(same)}${returning}`;
}

function withTheSame(same: readonly string[]): string {
  return same.length > 0 ? ` with the same ${listed(same, Infinity)}` : "";
}

/** In order of finishing, from the first run that this one continues. */
async function answersTo({ stage, same = [] }: Approval, last: RunEvidence): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const run of [...(last.continued?.runs ?? []), last]) {
    for (const stored of callsOf(stage, run)) {
      answers.push({ run, stored, values: await sharedValues({ run, stored }, same) });
    }
  }
  return answers;
}

async function sharedValues(call: CallInRun, same: readonly string[]): Promise<SharedValue[]> {
  const values = await Promise.all(same.map((name) => argumentOf(call, name)));
  return values.map((value) => (value === HIDDEN ? value : comparable(value)));
}

/** The detail goes on from the name of `call`. */
async function judge(
  call: StoredRecord,
  approval: Approval,
  answers: Answer[],
  run: RunEvidence,
): Promise<Exception | undefined> {
  const { stage, same = [] } = approval;
  const hasEnded = (answer: Answer): boolean => answer.run !== run || endedBefore(answer.stored, call);
  const objectionTo = (answer: Answer): Promise<Exception | undefined> =>
    (answer.objection ??= objection(answer, approval));
  const ended = answers.filter(hasEnded);
  const none = broken(`began before any ok call of ${quoted(stage)}${withTheSame(same)} had ended`);
  const earlierDoubt = run.mayLackEarlier ?? run.continued?.doubt;
  if (ended.length === 0) return doubted(none, earlierDoubt);

  const wanted = await sharedValues({ run, stored: call }, same);
  for (const [at, name] of same.entries()) {
    if (wanted[at] === HIDDEN) return unsettled(`has an argument ${quoted(name)} that ${UNREADABLE}`);
    if (wanted[at] === undefined) return unsettled(`has no argument ${quoted(name)}, by its label or in its first one`);
    if (ended.every(({ values }) => values[at] === undefined))
      return unsettled(`came after no ${quoted(stage)} that has an argument ${quoted(name)}`);
  }
  const mayShare = ({ values }: Answer): boolean =>
    values.every((value, at) => value === HIDDEN || value === wanted[at]);
  const latest = ended.filter(mayShare).at(-1);
  if (!latest) return doubted(none, earlierDoubt);

  const after = `began after ${nameOf(latest.stored)}`;
  const hidden = same[latest.values.indexOf(HIDDEN)];
  if (hidden !== undefined) return unsettled(`${after}, whose ${quoted(hidden)} ${UNREADABLE}`);
  const doubt = latest.run === run ? run.mayLackEarlier : earlierDoubt;
  const found = await objectionTo(latest);
  if (found) return doubted({ ...found, detail: `${after}, ${found.detail}` }, doubt);
  if (latest.run !== run && run.continued?.doubt) return unsettled(`${after}, but ${run.continued.doubt}`);

  // Approvals that overlap have no one order: the last to be asked need not be the last to answer.
  for (const rival of ended.filter((each) => each.run === latest.run && beganBefore(latest.stored, each.stored))) {
    const refusal = mayShare(rival) && (await objectionTo(rival));
    if (refusal) return unsettled(`${after}, but ${nameOf(rival.stored)} was asked later, ${refusal.detail}`);
  }

  // The call may have relied on the earlier yes, or may not have waited for this answer.
  for (const open of answers.filter((each) => !hasEnded(each) && beganBefore(each.stored, call) && mayShare(each))) {
    const late = await objectionTo(open);
    if (late) return unsettled(`began during ${nameOf(open.stored)}, ${late.detail}`);
  }
  return undefined;
}

function doubted(exception: Exception, doubt: string | undefined): Exception {
  return doubt && exception.result === "FAIL" ? unsettled(`${exception.detail}, but ${doubt}`) : exception;
}

/** Why this call is no approval, as a clause that goes on from its name. */
async function objection(answer: CallInRun, { result = {} }: Approval): Promise<Exception | undefined> {
  if (!isOk(answer.stored)) return broken("which was not ok");
  const returned = await returnedBy(answer);
  if (returned === HIDDEN) return unsettled(`whose result ${UNREADABLE}`);
  if (returned.readings.includes(false)) return broken("which returned false");
  if (returned.readings.some(isErrorInstance) || memberOf(returned, "isError") === true)
    return broken("which returned an error");
  let hidden: string | undefined;
  for (const [name, wanted] of Object.entries(result)) {
    const member = memberOf(returned, name);
    if (member === HIDDEN) hidden = name;
    else if (!isSpelt(member, String(wanted)))
      return broken(`which did not return ${quoted(name)}: ${quoted(String(wanted))}`);
  }
  const approved = Object.hasOwn(result, "approved") ? undefined : memberOf(returned, "approved");
  if (approved === false) return broken('which returned "approved": false');
  if (approved === HIDDEN) hidden ??= "approved";
  return hidden === undefined ? undefined : unsettled(`whose ${quoted(hidden)} ${UNREADABLE}`);
}

/** A decoded instance has only the name of its class. */
function isErrorInstance(value: unknown): boolean {
  return /(Error|Exception|^Refusal)$/.test(decodedClassName(Object(value)) ?? "");
}

/** A policy's scalars are read as text, so `true` and `1.50` must be compared by what they spell. */
function isSpelt(value: unknown, text: string): boolean {
  if (typeof value === "number") return value === Number(text);
  if (typeof value === "boolean" || value === null) return String(value) === text.toLowerCase();
  return (typeof value === "string" || typeof value === "bigint") && String(value) === text;
}

/** Times have only milliseconds. To break a tie, `index` gives the order of finishing and `call` that of starting. */
function endedBefore({ record: first }: StoredRecord, { record: second }: StoredRecord): boolean {
  if (precedes(second.time.started, first.time.ended)) return false;
  const startedLater = Number(first.stagewire?.call) > Number(second.stagewire?.call);
  return Number(first.stage.index) < Number(second.stage.index) && !startedLater;
}

function beganBefore({ record: first }: StoredRecord, { record: second }: StoredRecord): boolean {
  return Number(first.stagewire?.call) < Number(second.stagewire?.call);
}
