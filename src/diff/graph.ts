import { stageOfNode } from "../format/index.js";
import { type StoredRun, upstreamNodesOf } from "../read/index.js";
import type { PartComparison } from "./compare.js";
import { byParent } from "./pair.js";
import { type RecordedCall, stageCallsOf } from "./parts.js";
import { differs, type StageDiff } from "./verdict.js";

/** One run's edges, and the verdicts reached so far on its nodes. */
export class VerdictGraph {
  readonly #run: StoredRun;
  readonly #calls: Map<string, RecordedCall>;
  readonly #byDigest: Map<string | null, RecordedCall>;
  readonly #children: Map<string, RecordedCall[]>;
  readonly #gaps: Set<string>;
  readonly #verdicts = new Map<string, StageDiff>();
  readonly #differing: RecordedCall[] = [];

  constructor(run: StoredRun) {
    const calls = stageCallsOf(run);
    this.#run = run;
    this.#calls = new Map(calls.map((call) => [call.node, call]));
    this.#byDigest = new Map(calls.map((call) => [call.digest, call]));
    this.#children = byParent(calls);
    this.#gaps = new Set(calls.flatMap(({ record }) => record.emission.gaps.map(({ stage }) => stage)));
  }

  setVerdict(call: RecordedCall, stage: StageDiff): void {
    this.#verdicts.set(call.node, stage);
    if (differs(stage)) this.#differing.push(call);
  }

  /** Whether the stage may have run without leaving a record. */
  mayBeUnrecorded(node: string): boolean {
    return this.#gaps.has(stageOfNode(node));
  }

  /** The verdicts on the calls whose results this call, or its parent, took as arguments. */
  argumentSources(call: RecordedCall): StageDiff[] {
    const parent = this.#calls.get(call.record.stagewire?.parent ?? "");
    return this.#verdictsOf([...upstreamNodesOf(call), ...(parent ? upstreamNodesOf(parent) : [])]);
  }

  /** The verdicts on its declared sources and nested calls. In another tool's run, every edge counts as declared. */
  dependencies(call: RecordedCall): StageDiff[] {
    const { stagewire, prev } = call.record;
    if (stagewire === undefined) {
      const previous = this.#run.manifest?.edges ? undefined : this.#byDigest.get(prev);
      return this.#verdictsOf(previous ? [previous.node] : upstreamNodesOf(call));
    }
    const declared = (stagewire.edges ?? []).filter(({ basis }) => basis === "declared").map(({ from }) => from);
    return this.#verdictsOf([...declared, ...(this.#children.get(call.node) ?? []).map(({ node }) => node)]);
  }

  /** A guess for a call with no edge to a difference: the last differing call of another stage that ended before it. */
  likelySource({ record }: RecordedCall): StageDiff[] {
    const hadEnded = (earlier: RecordedCall): boolean =>
      earlier.record.stage.name !== record.stage.name &&
      Number(earlier.record.stage.index) < Number(record.stage.index) &&
      Date.parse(earlier.record.time.ended) <= Date.parse(record.time.started);
    const last = this.#differing.findLast(hadEnded);
    return this.#verdictsOf(last ? [last.node] : []);
  }

  /** Whether a changed input came from outside: as a file, or as the run's own input. */
  cameFromOutside({ record }: RecordedCall, { entryName, role }: PartComparison): boolean {
    const digest = record.inputs.find(({ name }) => name === entryName)?.digest;
    const isRunInput = digest !== undefined && digest === this.#run.records[0]?.record.stagewire?.input?.digest;
    return isRunInput || role === "file";
  }

  #verdictsOf(nodes: string[]): StageDiff[] {
    return nodes.flatMap((node) => this.#verdicts.get(node) ?? []);
  }
}
