// Compares what two runs' functions were given and returned, where both runs kept it.
import { CLOSING_STAGE, Placeholder, RUN_OUTPUT } from "../format/index.js";
import { outputRecordOf, type StoredRecord, type StoredRun } from "../read/index.js";
import { type Change, MAX_CHANGES } from "./changes.js";
import { compareParts } from "./compare.js";
import type { IgnoreRules } from "./ignore.js";
import { type RecordedCall, readPart } from "./parts.js";
import { differs, type StageDiff } from "./verdict.js";

const IN_DOUBT =
  "the runs may have returned different things: one of them returned its last stage's result, or nothing";

/** A row for the closing record, unless the outputs are the same or the rows of `stages` have compared them. */
export async function compareOutputs(
  runs: [StoredRun, StoredRun],
  stages: StageDiff[],
  ignoreRules: IgnoreRules,
): Promise<StageDiff[]> {
  const [a, b] = await Promise.all(runs.map(outputOf));
  if (!a || !b || stages.some(({ node, nodeInB = node }) => node === a.node && nodeInB === b.node)) return [];
  const parts = await compareParts(a, b, "output", ignoreRules.filterFor(CLOSING_STAGE));
  if (parts.length === 0) return [];
  // Two last results may differ where both runs returned nothing, and only the manifests, under no digest, say which.
  const isCertain = [a, b].some(isClosing) && [a, b].every(({ node, run }) => node === outputRecordOf(run)?.node);
  if (!isCertain)
    return [
      { node: CLOSING_STAGE, verdict: "could-not-check", after: [], causes: [], changes: [], unchecked: [IN_DOUBT] },
    ];
  const changes = parts.flatMap((part) => part.changes).slice(0, 2 * MAX_CHANGES);
  const after =
    changes.length > 0
      ? stages
          .filter(differs)
          .slice(-1)
          .map(({ node }) => node)
      : [];
  const verdict = changes.length === 0 ? "could-not-check" : after.length > 0 ? "downstream" : "first-difference";
  const unchecked = parts.flatMap(({ unknown }) => (unknown ? `the run's ${unknown.reason}` : []));
  return [
    { node: CLOSING_STAGE, verdict, after, byOrder: after.length > 0 || undefined, causes: [], changes, unchecked },
  ];
}

/** Equal outputs say less if the inputs were not equal, so the first input that differs is reported. */
export async function otherInputOf(
  runs: [StoredRun, StoredRun],
  stages: StageDiff[],
  ignoreRules: IgnoreRules,
): Promise<{ node?: string; changes: Change[] } | undefined> {
  const [a, b] = runs.map(inputOf);
  const parts = a && b ? await compareParts(a, b, "input", ignoreRules.filterFor(a.record.stage.name)) : [];
  const ofCalls = stages.map(({ node, causes }) => ({ node, changes: causes.filter(({ kind }) => kind === "input") }));
  return [...parts.map(({ changes }) => ({ changes })), ...ofCalls].find(({ changes }) => changes.length > 0);
}

/** The first record, with the run's input as its only input. */
function inputOf(run: StoredRun): RecordedCall | undefined {
  const [first] = run.records;
  const own = first?.record.stagewire;
  if (!first || !own?.input) return undefined;
  const stagewire = { ...own, withheld: [], not_recorded: [] };
  return { ...first, run, record: { ...first.record, inputs: [own.input], stagewire } };
}

const isClosing = ({ record }: Pick<StoredRecord, "record">): boolean => record.stage.name === CLOSING_STAGE;

/** Going by the records alone: the closing record if it has the output, or else the one whose result that may be. */
function possibleOutputOf(run: StoredRun): StoredRecord | undefined {
  const kept = outputRecordOf(run);
  if (kept && isClosing(kept)) return kept;
  const { records } = run;
  // Runs from before the salt kept no output, and a run that threw has none.
  if (!records[0]?.record.stagewire?.salt || records.find(isClosing)?.record.stagewire?.error) return undefined;
  const calls = records.filter((stored) => !isClosing(stored));
  const last = calls.at(-1);
  const order = Number(last?.record.stagewire?.call);
  const outermost = calls.filter(({ record }) => !record.stagewire?.parent);
  const beganLast = outermost.every(({ record }) => Number(record.stagewire?.call) <= order);
  return beganLast && outermost.at(-1) === last ? last : undefined;
}

/** The record that holds the run's output, with nothing else in it. A stream is no output: its stage has the items. */
async function outputOf(run: StoredRun): Promise<RecordedCall | undefined> {
  const stored = possibleOutputOf(run);
  if (!stored?.record.stagewire) return undefined;
  const results = <Part extends { role?: string }>(parts: Part[] = []): Part[] =>
    parts.filter(({ role }) => role === "result").map((part) => ({ ...part, label: RUN_OUTPUT }));
  const { outputs, stagewire } = stored.record;
  const lacking = { withheld: results(stagewire.withheld), not_recorded: results(stagewire.not_recorded) };
  const record = { ...stored.record, outputs: results(outputs), stagewire: { ...stagewire, ...lacking } };
  const call = { ...stored, record, run };
  const [entry] = record.outputs;
  if (!entry) return lacking.withheld.length + lacking.not_recorded.length > 0 ? call : undefined;
  const read = entry.placeholders && (await readPart(call, { name: RUN_OUTPUT, entry }));
  return read && read.value instanceof Placeholder && read.value.kind !== "proxy" ? undefined : call;
}
