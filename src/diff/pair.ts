// Pairs the stage calls of two runs, in an order that does not depend on which call finished first.

import { CLOSING_STAGE } from "../format/index.js";
import { inStartingOrder, upstreamNodesOf } from "../read/index.js";
import { groupBy } from "../util/index.js";
import { originalDigestOf, type PartSide, partsOf, type RecordedCall } from "./parts.js";

export interface CallPair {
  a?: RecordedCall;
  b?: RecordedCall;
}

/** In order of starting, but with each call after those made inside it, since its result depends on theirs. */
export function inDependencyOrder(calls: RecordedCall[]): RecordedCall[] {
  const stages = inStartingOrder(calls).filter(({ record }) => record.stage.name !== CLOSING_STAGE);
  const children = byParent(stages);
  const seen = new Set<RecordedCall>();
  const visit = (call: RecordedCall): RecordedCall[] => {
    if (seen.has(call)) return [];
    seen.add(call);
    return [...(children.get(call.node) ?? []).flatMap(visit), call];
  };
  return stages.flatMap(visit);
}

/** Groups calls by their parent's node. Top-level calls are under "". */
export function byParent(calls: RecordedCall[]): Map<string, RecordedCall[]> {
  return groupBy(calls, ({ record }) => record.stagewire?.parent ?? "");
}

const digests = (call: RecordedCall, side: PartSide): (string | undefined)[] =>
  [...partsOf(call, side).values()].map(originalDigestOf);

/** Both lists are `inOrder`, and so is the result. */
export function pairCalls(callsA: RecordedCall[], callsB: RecordedCall[]): CallPair[] {
  const partners = new Map<RecordedCall, RecordedCall>();
  const nodeInA = new Map<string, string>();
  const stageOf = ({ record }: RecordedCall): string => record.stage.name;
  const stagesB = groupBy(callsB, stageOf);

  // Keys to pair by, strongest first. The last pairs by order alone, which varies between runs of concurrent calls.
  const lineage = (call: RecordedCall, inB: boolean): string =>
    String(upstreamNodesOf(call).map((node) => (inB ? nodeInA.get(node) : node)));
  const pairingKeys: ((call: RecordedCall, inB: boolean) => string)[] = [
    (call) => `${digests(call, "input")} ${digests(call, "output")} ${call.record.outcome.class}`,
    (call) => String(digests(call, "input")),
    (call, inB) => `${digests(call, "input")[0]} ${lineage(call, inB)}`,
    lineage,
    (call) => String(digests(call, "input")[0]),
    () => "",
  ];

  for (const [stage, group] of groupBy(callsA, stageOf)) {
    const left = new Set(group);
    const right = new Set(stagesB.get(stage));
    for (const keyOf of pairingKeys) {
      const alike = groupBy([...right].reverse(), (call) => keyOf(call, true));
      for (const a of left) {
        const key = keyOf(a, false);
        const b = key === "" && keyOf === lineage ? undefined : alike.get(key)?.pop();
        if (b === undefined) continue;
        partners.set(a, b).set(b, a);
        nodeInA.set(b.node, a.node);
        left.delete(a);
        right.delete(b);
      }
    }
  }
  return merge(callsA, callsB, partners);
}

/** A call that only B has goes before the next call that both have. */
function merge(callsA: RecordedCall[], callsB: RecordedCall[], partners: Map<RecordedCall, RecordedCall>): CallPair[] {
  const addedBefore = new Map<RecordedCall, CallPair[]>();
  let waiting: CallPair[] = [];
  for (const b of callsB) {
    if (partners.has(b)) {
      addedBefore.set(b, waiting);
      waiting = [];
    } else waiting.push({ b });
  }
  const paired = callsA.flatMap((a) => {
    const b = partners.get(a);
    return [...((b && addedBefore.get(b)) ?? []), { a, b }];
  });
  return [...paired, ...waiting];
}
