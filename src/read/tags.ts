import type { StageRecord, Tags } from "../format/index.js";

/** A run's tags, from its records in chain order. A later value replaces an earlier one. */
export function tagsOf(records: readonly { record: StageRecord }[]): Tags {
  return Object.fromEntries(records.flatMap(({ record }) => Object.entries(record.stagewire?.tags ?? {})));
}
