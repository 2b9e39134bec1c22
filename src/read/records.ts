// What a run's records say of each other and of the run: edges, order, instruments and tags.
import {
  type Additions,
  decodeData,
  EDGE_PREFIX,
  isEdge,
  type StageRecord,
  type Tags,
  TRUST_CLASSES,
  type Trust,
} from "../format/index.js";

/**
 * The nodes whose results a stage call used, in our records and in other writers'. Being next in the chain is not an
 * edge.
 */
export function upstreamNodesOf({ record }: { record: StageRecord }): string[] {
  const cited = record.inputs.filter(isEdge);
  const edges = record.stagewire?.edges ?? [];
  return [...new Set([...cited.map(({ name }) => name.slice(EDGE_PREFIX.length)), ...edges.map(({ from }) => from)])];
}

/**
 * Sorts by start time. Records without one, such as the closing record and other writers', come last in the given
 * order.
 */
export function inStartingOrder<T extends { record: StageRecord }>(records: readonly T[]): T[] {
  const rank = ({ record }: T): number => Number(record.stagewire?.call ?? Number.MAX_SAFE_INTEGER);
  return records.toSorted((a, b) => rank(a) - rank(b));
}

/** A run's tags, from its records in chain order. A later value replaces an earlier one. */
export function tagsOf(records: readonly { record: StageRecord }[]): Tags {
  return Object.fromEntries(records.flatMap(({ record }) => Object.entries(record.stagewire?.tags ?? {})));
}

/** Every value that a run's tags have had, as pairs of name and value. */
export function everyTagOf(records: readonly { record: StageRecord }[]): [string, string][] {
  return records.flatMap(({ record: { stagewire } }) =>
    [...(stagewire?.replaced_tags ?? []), stagewire?.tags ?? {}].flatMap((tags) => Object.entries(tags)),
  );
}

/** The name of the tool or model, where one stage serves many and its instrument says which. */
export function namedInstrument({ record: { instrument, stage } }: { record: StageRecord }): string | undefined {
  return ["tool", "model"].includes(stage.name) && instrument.id !== stage.name ? instrument.id : undefined;
}

/** The trust classes on one side of a record, weakest first. */
export function trustOf(record: StageRecord, side: "input" | "output"): Trust[] {
  const entries = record[`${side}s`].filter((entry) => !isEdge(entry));
  const withheld = record.stagewire?.withheld?.filter((value) => value.side === side) ?? [];
  return TRUST_CLASSES.filter((trust) => [...entries, ...withheld].some((value) => value.trust_class === trust));
}

/** The config as the application gave it or, if it cannot be decoded, as it is stored. */
export function decodedConfig({ config }: Additions, form: "whole" | "shown" = "shown"): unknown {
  try {
    return decodeData(config, form);
  } catch {
    return config;
  }
}

/** Whether it is the record that `stagewire/server` makes of a request and its response. */
export function isServed({ stage, instrument }: StageRecord): boolean {
  return stage.name === "request" && instrument.kind === "http-handler";
}
