// Whether a replay came out as the run did.

import { compareStages, differs, type IgnoreRules, type SourceRun, type StageDiff } from "../diff/index.js";
import { CLOSING_STAGE, isDriverStage, type OutsideCall } from "../format/index.js";
import { isServed, type StoredRun } from "../read/index.js";
import { type Closed, navigationOf } from "../record/index.js";
import { cutText } from "../redact/index.js";
import { counted, messageOf } from "../util/index.js";
import { servedRecord } from "./input.js";
import type { ReplayRow } from "./report.js";
import { type Completion, readClosed } from "./scratch.js";
import type { Stubs } from "./stubs.js";

/** The first of `runs` that called any of the recorded run's stages. */
export async function counterpartOf(
  { expected }: Stubs,
  runs: Closed[],
): Promise<{ id: string; run: StoredRun } | undefined> {
  const names = new Set(expected.records.map(({ record }) => record.stage.name));
  names.delete(CLOSING_STAGE);
  for (const closed of runs.filter(({ head }) => head !== null)) {
    const run = await readClosed(closed);
    if (run.records.some(({ record }) => names.has(record.stage.name))) return { id: closed.id, run };
  }
  return undefined;
}

/** A driver's call is matched when it is made, in any order, and its answer comes from the run. */
function withoutDriverCalls(run: StoredRun): StoredRun {
  return { ...run, records: run.records.filter(({ record }) => !isDriverStage(record.stage.name)) };
}

export async function stageRows(
  { expected, nodes }: Stubs,
  again: StoredRun | undefined,
  ignoreRules: IgnoreRules,
): Promise<ReplayRow[]> {
  const unseen =
    "the response was not recorded again. Give the script that listens, or export what recordHandler returned";
  if (!again && servedRecord(expected)) return [notCompared(unseen)];
  if (!again) return [notCompared("the pipeline called none of the run's stages, so no outputs were compared")];
  const [before, now] = [withoutDriverCalls(expected), withoutDriverCalls(again)];
  const stages = await compareStages(before, now, ignoreRules, async () => true);
  const stubbed = stages.filter(({ node, verdict }) => nodes.has(node) && verdict !== "missing" && verdict !== "added");
  const served = servedRecord(again) ? undefined : servedRecord(expected)?.node;
  const compared = stages.filter((stage) => !stubbed.includes(stage) && stage.node !== served);
  const versionIn = ({ records }: StoredRun, wanted: string): string | undefined =>
    records.find(({ node }) => node === wanted)?.record.instrument.version;
  const stubRows = stubbed.flatMap((stage) => {
    const isSameCode = versionIn(expected, stage.node) === versionIn(again, stage.nodeInB ?? stage.node);
    return stubRow(stage, isSameCode && !stage.causes.some(({ kind }) => kind === "setting"));
  });
  return [...stubRows, ...rowsOf(compared, ignoreRules), ...(served ? [notCompared(unseen, served)] : [])];
}

/** Compares each recorded continuation with the one that the replay opened in its place. */
export async function lateRows(recorded: Stubs[], late: Closed[], ignoreRules: IgnoreRules): Promise<ReplayRow[]> {
  const stagesOf = (run: StoredRun | undefined): string[] =>
    run?.records.map(({ record }) => record.stage.name).filter((name) => name !== CLOSING_STAGE) ?? [];
  const rows: ReplayRow[] = [];
  for (let i = 0; i < Math.max(recorded.length, late.length); i++) {
    const [stubs, closed] = [recorded[i], late[i]];
    const [before, now] = [stagesOf(stubs?.expected), stagesOf(closed?.head ? await readClosed(closed) : undefined)];
    const [subject] = [...before, ...now];
    if (stubs && closed && now.some((name) => before.includes(name))) {
      const compared = await stageRows(stubs, await readClosed(closed), ignoreRules);
      rows.push(...compared.map((row) => ({ ...row, detail: `in continuation ${i + 1}: ${row.detail}` })));
    } else if (subject !== undefined) {
      const detail = `in continuation ${i + 1}: ${UNPAIRED[before.length > 0 ? "missing" : "added"]}`;
      rows.push({ result: "FAIL", name: "outputs", subject, code: "output-differs", detail });
    }
  }
  return rows;
}

/** A row if `runs` made a call outside their stages, and so only counted it. With `asked`, it must be one of those. */
export function outsideCallRows(runs: SourceRun[], asked?: { method: string; url: string }[]): ReplayRow[] {
  const wasAsked = ({ method, origin }: OutsideCall): boolean =>
    asked?.some((live) => live.method === method && URL.parse(live.url)?.origin === origin) ?? true;
  const call = runs
    .flatMap(({ run }) => run.records)
    .flatMap(({ record }) => record.stagewire?.outside_calls ?? [])
    .find((each) => !each.telemetry && each.owner === "no-stage" && wasAsked(each));
  if (call === undefined) return [];
  const detail =
    `the run has no answer to ${call.method} ${call.origin}, since it made that call outside any stage. ` +
    "Wrap the call in a stage, and record again";
  return [{ result: "NOT-RUN", name: "exchange", code: "not-compared", detail }];
}

function notCompared(detail: string, subject?: string): ReplayRow {
  return { result: "NOT-RUN", name: "outputs", subject, code: "not-compared", detail };
}

/** A stub fails if its arguments differ from the recorded ones, as an exchange fails if its request does. */
function stubRow({ node: subject, causes }: StageDiff, isSameCode: boolean): ReplayRow {
  const changes = causes.filter(({ kind }) => kind === "input").map(({ kind: _, ...change }) => change);
  const row = { name: "stub", subject, detail: "stubbed: it gave its recorded result, and was not called" };
  if (changes.length === 0 && !isSameCode) {
    const detail = `${row.detail}, but its code has changed since the run, so the change is not tested`;
    return { result: "NOT-RUN", code: "stub-changed", ...row, detail };
  }
  if (changes.length === 0) return { result: "NOT-RUN", code: "stubbed", ...row };
  const detail = `${row.detail}, but its arguments differ`;
  return { result: "FAIL", code: "request-differs", ...row, detail, changes };
}

const UNPAIRED: Partial<Record<StageDiff["verdict"], string>> = {
  added: "it was called, but is not in the run",
  missing: "it is in the run, but was not called",
};

/** Of the stages that differ, keeps only the first, unless `all` are wanted. The later ones mostly follow from it. */
export function withFirstDifference(rows: ReplayRow[], all: boolean): ReplayRow[] {
  const [first, ...later] = rows.filter(({ code }) => code === "output-differs");
  if (!first || all) return rows;
  const also = `; ${later.length} later ${later.length === 1 ? "call differs" : "calls differ"} too`;
  return rows.flatMap((row) => {
    if (row === first && later.length > 0) return { ...row, detail: row.detail + also };
    return later.includes(row) ? [] : row;
  });
}

function differingRow({ node: subject, verdict, changes }: StageDiff): ReplayRow {
  const what = subject === CLOSING_STAGE ? "what the pipeline returned" : "it";
  const detail = UNPAIRED[verdict] ?? `${what} came out otherwise than in the run`;
  return { result: "FAIL", name: "outputs", subject, code: "output-differs", detail, changes };
}

function rowsOf(stages: StageDiff[], ignoreRules: IgnoreRules): ReplayRow[] {
  const name = "outputs";
  const unknown = stages.filter(({ verdict }) => verdict === "could-not-check");
  const rows = unknown.map(({ node, unchecked }) => notCompared(unchecked.join("; "), node));
  if (stages.some(differs)) return [...stages.filter(differs).map(differingRow), ...rows];
  const same = stages.length - rows.length;
  const ignored = ignoreRules.list().flatMap(({ field, stages }) => (stages.length > 0 ? field : []));
  const but = ignored.length > 0 ? `, ignoring ${ignored.join(", ")}` : "";
  const detail = `${counted(same, "stage call")} came out as in the run${but}`;
  return same > 0 ? [{ result: "PASS", name, detail }, ...rows] : rows;
}

/** A row only if the pipeline threw what the run did not, or returned where the run's function threw. */
export function completionRows({ records }: StoredRun, completion: Completion): ReplayRow[] {
  const row = (detail: string): ReplayRow[] => [{ result: "FAIL", name: "outcome", code: "outcome-differs", detail }];
  if (!completion.threw) {
    const thrown = records.find(({ record }) => record.stage.name === CLOSING_STAGE)?.record.stagewire?.error;
    return thrown ? row(`the pipeline returned, where the run threw: ${thrown.message}`) : [];
  }
  // That is the response, which the record of the request is compared by.
  if (navigationOf(completion.error) && records.some(({ record }) => isServed(record))) return [];
  const message = cutText(messageOf(completion.error));
  const recorded = records.some(({ record: { stagewire, outcome } }) => {
    const known = stagewire?.error?.message ?? (outcome.class === "refused" ? outcome.reason : undefined);
    return known === message || stagewire?.withheld?.some(({ side }) => side === "error");
  });
  return recorded ? [] : row(`the pipeline threw: ${message}`);
}
