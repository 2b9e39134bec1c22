// Whether a replay came out as the run did.

import { compareStages, differs, type IgnoreRules, isServed, type StageDiff } from "../diff/index.js";
import { CLOSING_STAGE } from "../format/index.js";
import type { StoredRun } from "../read/index.js";
import { type Closed, navigationOf } from "../record/index.js";
import { cutText } from "../redact/index.js";
import { counted, messageOf } from "../util/index.js";
import { servedRecord } from "./input.js";
import type { ReplayRow } from "./report.js";
import { type Completion, readClosed } from "./scratch.js";
import type { Stubs } from "./stubs.js";

/** Compares the recorded run with the first of `runs` that called any of its stages. */
export async function stageRows(
  { expected, nodes }: Stubs,
  runs: Closed[],
  ignoreRules: IgnoreRules,
): Promise<ReplayRow[]> {
  const names = new Set(expected.records.map(({ record }) => record.stage.name));
  names.delete(CLOSING_STAGE);
  for (const closed of runs.filter(({ head }) => head !== null)) {
    const again = await readClosed(closed);
    if (!again.records.some(({ record }) => names.has(record.stage.name))) continue;
    const stages = await compareStages(expected, again, ignoreRules, async () => true);
    const stubbed = stages.filter(
      ({ node, verdict }) => nodes.has(node) && verdict !== "missing" && verdict !== "added",
    );
    const served = servedRecord(again) ? undefined : servedRecord(expected)?.node;
    const compared = stages.filter((stage) => !stubbed.includes(stage) && stage.node !== served);
    const unseen = "the response was not recorded again. Export the function that recordHandler returned";
    const rows = [...stubbed.map(stubRow), ...rowsOf(compared, ignoreRules)];
    return served ? [...rows, notCompared(unseen, served)] : rows;
  }
  return [notCompared("the pipeline called none of the run's stages, so no outputs were compared")];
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
      const compared = await stageRows(stubs, [closed], ignoreRules);
      rows.push(...compared.map((row) => ({ ...row, detail: `in continuation ${i + 1}: ${row.detail}` })));
    } else if (subject !== undefined) {
      const detail = `in continuation ${i + 1}: ${UNPAIRED[before.length > 0 ? "missing" : "added"]}`;
      rows.push({ result: "FAIL", name: "outputs", subject, code: "output-differs", detail });
    }
  }
  return rows;
}

function notCompared(detail: string, subject?: string): ReplayRow {
  return { result: "NOT-RUN", name: "outputs", subject, code: "not-compared", detail };
}

/** A stub fails if its arguments differ from the recorded ones, as an exchange fails if its request does. */
function stubRow({ node: subject, causes }: StageDiff): ReplayRow {
  const changes = causes.filter(({ kind }) => kind === "input").map(({ kind: _, ...change }) => change);
  const row = { name: "stub", subject, detail: "stubbed: it gave its recorded result, and was not called" };
  if (changes.length === 0) return { result: "NOT-RUN", code: "stubbed", ...row };
  const detail = `${row.detail}, but its arguments differ`;
  return { result: "FAIL", code: "request-differs", ...row, detail, changes };
}

const UNPAIRED: Partial<Record<StageDiff["verdict"], string>> = {
  added: "it was called, but is not in the run",
  missing: "it is in the run, but was not called",
};

function rowsOf(stages: StageDiff[], ignoreRules: IgnoreRules): ReplayRow[] {
  const name = "outputs";
  const [first, ...later] = stages.filter(differs);
  const unknown = stages.filter(({ verdict }) => verdict === "could-not-check");
  const rows = unknown.map(({ node, unchecked }) => notCompared(unchecked.join("; "), node));
  if (first) {
    const also =
      later.length > 0 ? `; ${later.length} later ${later.length === 1 ? "call differs" : "calls differ"} too` : "";
    const what = first.node === CLOSING_STAGE ? "what the pipeline returned" : "it";
    const detail = (UNPAIRED[first.verdict] ?? `${what} came out otherwise than in the run`) + also;
    return [
      { result: "FAIL", name, subject: first.node, code: "output-differs", detail, changes: first.changes },
      ...rows,
    ];
  }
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
