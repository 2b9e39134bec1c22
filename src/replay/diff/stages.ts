// The verdict on each pair of calls.
import { stageOfNode } from "../../format/layout.js";
import type { Citation } from "../../format/record.js";
import type { StoredRun } from "../../verify/stored-run.js";
import { type Cause, causesOf, constantCauses, modelCauses, pinCauses, pinOf, requestCauses } from "./causes.js";
import { type Change, MAX_CHANGES } from "./changes.js";
import type { Ignoring } from "./ignore.js";
import { groupBy, inOrder, type Pair, pairCalls, sourcesOf } from "./pair.js";
import { type Call, callsOf, compareParts, outcomeChanges, type PartComparison } from "./parts.js";

export type Verdict =
  "same" | "first-difference" | "downstream" | "reconverged" | "could-not-check" | "added" | "missing";

export interface StageDiff {
  /** As A calls it, unless only B has it. */
  node: string;
  /** Where B numbered the call otherwise. */
  node_in_b?: string;
  verdict: Verdict;
  /** The differing stages that lead straight to this one. */
  after: string[];
  /** No edge leads here: `after` is a guess from the order of the calls. */
  by_order?: true;
  causes: Cause[];
  changes: Change[];
  /** What could not be compared. */
  unchecked: string[];
}

/** Whether two cited runs differ, or cannot be shown not to. */
export type FollowCitation = (a: Citation, b: Citation, node: string) => Promise<boolean>;

const DIFFERING: Verdict[] = ["first-difference", "downstream", "added", "missing"];

export function differs({ verdict }: StageDiff): boolean {
  return DIFFERING.includes(verdict);
}

export async function compareStages(
  a: StoredRun,
  b: StoredRun,
  ignoring: Ignoring,
  follow: FollowCitation,
  onProgress?: (done: number, total: number) => void,
): Promise<StageDiff[]> {
  const pairs = pairCalls(inOrder(callsOf(a)), inOrder(callsOf(b)));
  const sides = { a: new Graph(a), b: new Graph(b) };
  const stages: StageDiff[] = [];
  for (const pair of pairs) {
    const stage = pair.a && pair.b ? await judge(pair.a, pair.b, sides, ignoring, follow) : judgeLone(pair, sides);
    if (pair.a) sides.a.settle(pair.a, stage);
    if (pair.b) sides.b.settle(pair.b, stage);
    stages.push(stage);
    onProgress?.(stages.length, pairs.length);
  }
  return stages;
}

/** One run's edges, and the verdicts reached so far on its nodes. */
class Graph {
  readonly #run: StoredRun;
  readonly #calls: Map<string, Call>;
  readonly #children: Map<string, Call[]>;
  readonly #gaps: Set<string>;
  readonly #verdicts = new Map<string, StageDiff>();
  readonly #differing: Call[] = [];

  constructor(run: StoredRun) {
    const calls = callsOf(run);
    this.#run = run;
    this.#calls = new Map(calls.map((call) => [call.node, call]));
    this.#children = groupBy(calls, ({ record }) => record.stagewire?.parent ?? "");
    this.#gaps = new Set(calls.flatMap(({ record }) => record.emission.gaps.map(({ stage }) => stage)));
  }

  settle(call: Call, stage: StageDiff): void {
    this.#verdicts.set(call.node, stage);
    if (differs(stage)) this.#differing.push(call);
  }

  /** Whether the stage may have run without leaving a record. */
  mayLack(node: string): boolean {
    return this.#run.manifest === undefined || this.#gaps.has(stageOfNode(node));
  }

  /** What a call took as arguments, itself or through the call that it was made in. */
  feeding(call: Call): StageDiff[] {
    const parent = this.#calls.get(call.record.stagewire?.parent ?? "");
    return this.#verdictsOf([...sourcesOf(call), ...(parent ? sourcesOf(parent) : [])]);
  }

  /** What a call depends on whatever its arguments are. Other writers do not say which edges those are. */
  bearing(call: Call): StageDiff[] {
    const { stagewire, stage } = call.record;
    if (stagewire === undefined) {
      const previous = this.#run.manifest?.edges ? undefined : this.#run.records[Number(stage.index) - 2];
      return this.#verdictsOf(previous ? [previous.node] : sourcesOf(call));
    }
    const declared = (stagewire.edges ?? []).filter(({ basis }) => basis === "declared").map(({ from }) => from);
    return this.#verdictsOf([...declared, ...(this.#children.get(call.node) ?? []).map(({ node }) => node)]);
  }

  /** Code between two stages leaves no edge. The last other stage that differed and had ended is the likely source. */
  preceding({ record }: Call): StageDiff[] {
    const hadEnded = (earlier: Call): boolean =>
      earlier.record.stage.name !== record.stage.name &&
      Number(earlier.record.stage.index) < Number(record.stage.index) &&
      Date.parse(earlier.record.time.ended) <= Date.parse(record.time.started);
    const last = this.#differing.findLast(hadEnded);
    return this.#verdictsOf(last ? [last.node] : []);
  }

  /** Whether a changed input came from outside: as a file, or as the run's own input. */
  explains({ record }: Call, { entryName, role }: PartComparison): boolean {
    const digest = record.inputs.find(({ name }) => name === entryName)?.digest;
    const isRunInput = digest !== undefined && digest === this.#run.records[0]?.record.stagewire?.input?.digest;
    return isRunInput || role === "file";
  }

  #verdictsOf(nodes: string[]): StageDiff[] {
    return nodes.flatMap((node) => this.#verdicts.get(node) ?? []);
  }
}

type Sides = Record<"a" | "b", Graph>;

const nodesOf = (stages: StageDiff[]): string[] => [...new Set(stages.map(({ node }) => node))];

function judgeLone({ a, b }: Pair, sides: Sides): StageDiff {
  const call = (a ?? b) as Call;
  const [own, other] = a ? [sides.a, sides.b] : [sides.b, sides.a];
  const after = nodesOf(own.feeding(call).filter(differs));
  const stage = { node: call.node, after, causes: [], changes: [] };
  if (!other.mayLack(call.node)) return { ...stage, verdict: a ? "missing" : "added", unchecked: [] };
  return { ...stage, verdict: "could-not-check", unchecked: [`${a ? "B" : "A"} may have run it without a record`] };
}

async function judge(a: Call, b: Call, sides: Sides, ignoring: Ignoring, follow: FollowCitation): Promise<StageDiff> {
  const filter = ignoring.filterFor(a.record.stage.name);
  const outputs = await compareParts(a, b, "output", filter);
  const inputs = (await compareParts(a, b, "input", filter)).filter((input) => mayMatter(input, a));
  const changes = [...outcomeChanges(a, b), ...outputs.flatMap((part) => part.changes)];
  const causes = [
    ...pinCauses(pinOf(a), pinOf(b)),
    ...constantCauses(a, b).filter(({ path }) => !filter.drops(path.split("."))),
    ...(await modelCauses(a, b)),
    ...(await citationCauses(a, b, follow)),
    ...inputs.flatMap((part) => causesOf("input", part.changes)),
  ];
  if (changes.length > 0 && causes.length === 0) causes.push(...(await requestCauses(a, b)));

  const feeding = [...sides.a.feeding(a), ...sides.b.feeding(b)];
  const bearing = [...sides.a.bearing(a), ...sides.b.bearing(b)];
  let after = [...(inputs.length > 0 ? feeding : []), ...bearing].filter(differs);
  const byOrder = after.length === 0 && inputs.some((input) => !sides.a.explains(a, input));
  if (byOrder) after = [...sides.a.preceding(a), ...sides.b.preceding(b)];

  let verdict: Verdict = "same";
  if (changes.length > 0) verdict = after.length > 0 ? "downstream" : "first-difference";
  else if (outputs.length > 0) verdict = "could-not-check";
  else if (
    [...after, ...feeding, ...bearing].some((earlier) => differs(earlier) || earlier.verdict === "reconverged")
  ) {
    verdict = "reconverged";
  }
  return {
    node: a.node,
    node_in_b: a.node === b.node ? undefined : b.node,
    verdict,
    after: nodesOf(after),
    by_order: (byOrder && after.length > 0) || undefined,
    causes: causes.slice(0, 2 * MAX_CHANGES),
    changes: changes.slice(0, 2 * MAX_CHANGES),
    unchecked: [...uncheckedOf("output", outputs), ...uncheckedOf("input", inputs)],
  };
}

/** Not an API client, which is a placeholder in every run, nor the citation of a run, which is followed instead. */
function mayMatter({ unknown, changes }: PartComparison, { record }: Call): boolean {
  if (unknown) return unknown.code !== "placeholder";
  const cited = (record.stagewire?.cites ?? []).flatMap(({ id, head }) => [id, head.slice(0, 24)]);
  return !changes.every(({ before }) => cited.some((text) => before?.includes(text)));
}

function uncheckedOf(side: string, parts: PartComparison[]): string[] {
  return parts.flatMap(({ name, unknown }) => (unknown ? `${side} ${name} is ${UNKNOWN[unknown.code]}` : []));
}

const UNKNOWN: Record<string, string> = {
  withheld: "withheld",
  "not-recorded": "not recorded",
  placeholder: "a placeholder",
};

async function citationCauses(a: Call, b: Call, follow: FollowCitation): Promise<Cause[]> {
  const [citesA = [], citesB = []] = [a.record.stagewire?.cites, b.record.stagewire?.cites];
  const notIn = (others: Citation[]) => (one: Citation) => !others.some(({ head }) => head === one.head);
  const [onlyA, onlyB] = [citesA.filter(notIn(citesB)), citesB.filter(notIn(citesA))];
  const causes: Cause[] = [];
  for (let i = 0; i < Math.max(onlyA.length, onlyB.length); i++) {
    const [x, y] = [onlyA[i], onlyB[i]];
    if (!x || !y || (await follow(x, y, a.node)))
      causes.push({ kind: "cited-run", path: "id", before: x?.id, after: y?.id });
  }
  return causes;
}
