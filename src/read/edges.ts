// How a run's stage calls lie to each other. Being next in the chain is not an edge.
import { EDGE_PREFIX, isEdge, type StageRecord } from "../format/index.js";

/** The nodes whose results a stage call took, in anyone's runs. */
export function sourcesOf({ record }: { record: StageRecord }): string[] {
  const cited = record.inputs.filter(isEdge);
  const edges = record.stagewire?.edges ?? [];
  return [...new Set([...cited.map(({ name }) => name.slice(EDGE_PREFIX.length)), ...edges.map(({ from }) => from)])];
}

/** Records that do not say when they started, as the closing one and other writers', come last in the given order. */
export function inStartingOrder<T extends { record: StageRecord }>(records: readonly T[]): T[] {
  const rank = ({ record }: T): number => Number(record.stagewire?.call ?? Number.MAX_SAFE_INTEGER);
  return records.toSorted((a, b) => rank(a) - rank(b));
}
