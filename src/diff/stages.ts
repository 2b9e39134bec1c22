// Gives each pair of stage calls its verdict, and traces a difference back to the stage that caused it.

import type { OnProgress } from "../files/index.js";
import type { Citation } from "../format/index.js";
import { namedInstrument, type StoredRun } from "../read/index.js";
import {
  type Cause,
  causesOf,
  constantCauses,
  modelCauses,
  pinCauses,
  recordedPinOf,
  requestCauses,
} from "./causes.js";
import { MAX_CHANGES } from "./changes.js";
import { compareOutcomes, compareParts, type PartComparison } from "./compare.js";
import { answerCauses, requestOf } from "./driver-calls.js";
import { VerdictGraph } from "./graph.js";
import type { IgnoreRules } from "./ignore.js";
import { compareOutputs } from "./output.js";
import { type CallPair, inDependencyOrder, pairCalls } from "./pair.js";
import { type RecordedCall, stageCallsOf } from "./parts.js";
import { differs, type StageDiff, type Verdict } from "./verdict.js";

/** Compares two cited runs. Resolves to `false` only if they are shown to be the same. */
type FollowCitation = (a: Citation, b: Citation, node: string) => Promise<boolean>;

export async function compareStages(
  a: StoredRun,
  b: StoredRun,
  ignoreRules: IgnoreRules,
  follow: FollowCitation,
  onProgress?: OnProgress,
): Promise<StageDiff[]> {
  const pairs = pairCalls(inDependencyOrder(stageCallsOf(a)), inDependencyOrder(stageCallsOf(b)));
  const sides = { a: new VerdictGraph(a), b: new VerdictGraph(b) };
  const stages: StageDiff[] = [];
  for (const pair of pairs) {
    const stage =
      pair.a && pair.b ? await judge(pair.a, pair.b, sides, ignoreRules, follow) : judgeUnpaired(pair, sides);
    const request = await requestOf((pair.a ?? pair.b) as RecordedCall);
    if (request !== undefined) stage.request = request;
    if (pair.a) sides.a.setVerdict(pair.a, stage);
    if (pair.b) sides.b.setVerdict(pair.b, stage);
    stages.push(stage);
    onProgress?.(stages.length, pairs.length);
  }
  stages.push(...(await compareOutputs([a, b], stages, ignoreRules)));
  return [...stages, ...unrecorded([a, b], stages)];
}

/** The stage calls that neither run has a record of, though one says that it made them. */
function unrecorded(runs: StoredRun[], judged: StageDiff[]): StageDiff[] {
  const nodes = new Set(
    runs.flatMap(({ records }) => records.flatMap(({ record }) => record.emission.gaps.map(({ node }) => node))),
  );
  for (const { node, nodeInB } of judged) for (const known of [node, nodeInB]) nodes.delete(known);
  const unchecked = ["it left no record"];
  return [...nodes].flatMap((node) =>
    node ? { node, verdict: "could-not-check", after: [], causes: [], changes: [], unchecked } : [],
  );
}

type Sides = Record<"a" | "b", VerdictGraph>;

const nodesOf = (stages: StageDiff[]): string[] => [...new Set(stages.map(({ node }) => node))];

function judgeUnpaired({ a, b }: CallPair, sides: Sides): StageDiff {
  const call = (a ?? b) as RecordedCall;
  const [own, other] = a ? [sides.a, sides.b] : [sides.b, sides.a];
  const after = nodesOf(own.argumentSources(call).filter(differs));
  const stage = { node: call.node, instrument: namedInstrument(call), after, causes: [], changes: [] };
  if (!other.mayBeUnrecorded(call.node)) return { ...stage, verdict: a ? "missing" : "added", unchecked: [] };
  return { ...stage, verdict: "could-not-check", unchecked: [`${a ? "B" : "A"} may have run it without a record`] };
}

async function judge(
  a: RecordedCall,
  b: RecordedCall,
  sides: Sides,
  ignoreRules: IgnoreRules,
  follow: FollowCitation,
): Promise<StageDiff> {
  const filter = ignoreRules.filterFor(a.record.stage.name);
  const outputs = [...compareOutcomes(a, b), ...(await compareParts(a, b, "output", filter))];
  const inputs = (await compareParts(a, b, "input", filter)).filter((input) => mayMatter(input, a));
  const changes = outputs.flatMap((part) => part.changes);
  const causes = [
    ...pinCauses(recordedPinOf(a), recordedPinOf(b)),
    ...constantCauses(a, b).filter(({ path }) => !filter.drops(path.split("."))),
    ...(await modelCauses(a, b)),
    ...(await citationCauses(a, b, follow)),
    ...inputs.flatMap((part) => causesOf("input", part.changes)),
  ];
  if (causes.length + inputs.length === 0) causes.push(...answerCauses(a.record, changes));
  if (changes.length > 0 && causes.length === 0) causes.push(...(await requestCauses(a, b)));

  const argumentSources = [...sides.a.argumentSources(a), ...sides.b.argumentSources(b)];
  const dependencies = [...sides.a.dependencies(a), ...sides.b.dependencies(b)];
  let after = [...(inputs.length > 0 ? argumentSources : []), ...dependencies].filter(differs);
  const byOrder = after.length === 0 && inputs.some((input) => !sides.a.cameFromOutside(a, input));
  if (byOrder) after = [...sides.a.likelySource(a), ...sides.b.likelySource(b)];

  let verdict: Verdict = "same";
  if (changes.length > 0) verdict = after.length > 0 ? "downstream" : "first-difference";
  else if (outputs.length > 0) verdict = "could-not-check";
  else if (
    [...after, ...argumentSources, ...dependencies].some(
      (earlier) => differs(earlier) || earlier.verdict === "reconverged",
    )
  ) {
    verdict = "reconverged";
  }
  return {
    node: a.node,
    instrument: namedInstrument(a),
    nodeInB: a.node === b.node ? undefined : b.node,
    verdict,
    after: nodesOf(after),
    byOrder: (byOrder && after.length > 0) || undefined,
    causes: causes.slice(0, 2 * MAX_CHANGES),
    changes: changes.slice(0, 2 * MAX_CHANGES),
    unchecked: [...uncheckedOf("output", outputs), ...uncheckedOf("input", inputs)],
  };
}

/** False for a placeholder, such as an API client, and for a cited run's id or head, since cited runs are compared. */
function mayMatter({ unknown, changes }: PartComparison, { record }: RecordedCall): boolean {
  if (unknown) return unknown.code !== "placeholder";
  const cited = (record.stagewire?.cites ?? []).flatMap(({ id, head }) => [id, head.slice(0, 24)]);
  return !changes.every(({ before }) => cited.some((text) => before?.includes(text)));
}

function uncheckedOf(side: string, parts: PartComparison[]): string[] {
  return parts.flatMap(({ name, unknown }) =>
    unknown ? `${name === "outcome" ? "" : `${side} `}${unknown.reason}` : [],
  );
}

async function citationCauses(a: RecordedCall, b: RecordedCall, follow: FollowCitation): Promise<Cause[]> {
  const [citesA = [], citesB = []] = [a.record.stagewire?.cites, b.record.stagewire?.cites];
  const notIn = (others: Citation[]) => (one: Citation) => !others.some(({ head }) => head === one.head);
  const [onlyA, onlyB] = [citesA.filter(notIn(citesB)), citesB.filter(notIn(citesA))];
  const causes: Cause[] = [];
  for (let i = 0; i < Math.max(onlyA.length, onlyB.length); i++) {
    const [x, y] = [onlyA[i], onlyB[i]];
    if (!x || !y || (await follow(x, y, a.node)))
      causes.push({ kind: "cited-run", path: "id", before: x?.id, after: y?.id });
  }
  const [before, after] = [a, b].map(({ record: { stagewire } }) => {
    // Like a tag, a ticket says whose job this was. The stage did not use the run that it cites.
    return stagewire?.cites_by_id?.slice(stagewire.ticket ? 1 : 0).join(", ") || undefined;
  });
  return before === after ? causes : [...causes, { kind: "cited-run", path: "id", before, after }];
}
