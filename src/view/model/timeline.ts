// A run's stage calls as a tree in time: each call directly follows the call that it was made inside.
import { inStartingOrder, type StoredRecord } from "../../read/index.js";
import { groupBy } from "../../util/index.js";

export interface TimelineRow {
  stored: StoredRecord;
  parent?: TimelineRow;
  depth: number;
  /** Milliseconds from the start of the run. */
  start: number;
  end: number;
}

export function timelineOf(records: readonly StoredRecord[]): { lines: TimelineRow[]; length: number } {
  const ordered = inStartingOrder(records);
  const children = groupBy(ordered, ({ record }) => record.stagewire?.parent);
  const origin = ordered.reduce((first, { record }) => Math.min(first, Date.parse(record.time.started)), Infinity);
  const lines = new Map<StoredRecord, TimelineRow>();
  // A parent starts before its children, so a call that has no row yet is a root: it has no recorded parent.
  for (const root of ordered) {
    const stack: [StoredRecord, TimelineRow?][] = [[root]];
    for (let next = stack.pop(); next; next = stack.pop()) {
      const [stored, parent] = next;
      if (lines.has(stored)) continue;
      const { started, ended } = stored.record.time;
      const [start, end] = [Date.parse(started) - origin, Date.parse(ended) - origin];
      const line = { stored, parent, depth: parent ? parent.depth + 1 : 0, start, end };
      lines.set(stored, line);
      for (const child of children.get(stored.node)?.toReversed() ?? []) stack.push([child, line]);
    }
  }
  const all = [...lines.values()];
  return { lines: all, length: all.reduce((last, { end }) => Math.max(last, end), 0) };
}

/** The chosen rows and their ancestors. Without those, an indented row would seem to belong to the wrong parent. */
export function withAncestors(
  lines: readonly TimelineRow[],
  isChosen: (line: TimelineRow, at: number) => boolean,
): TimelineRow[] {
  const kept = new Set<TimelineRow>();
  for (const chosen of lines.filter(isChosen)) {
    for (let line: TimelineRow | undefined = chosen; line && !kept.has(line); line = line.parent) kept.add(line);
  }
  return lines.filter((line) => kept.has(line));
}
