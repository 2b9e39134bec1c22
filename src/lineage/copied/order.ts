// When each value of a run was seen. Records have times to the millisecond, and a stage call often takes less.
import { inStartingOrder, type StoredRecord } from "../../read/index.js";

/** A time, then a rank among the events of that millisecond. */
export type Moment = readonly [time: number, rank: number];

export function compareMoments(a: Moment, b: Moment): number {
  return a[0] - b[0] || a[1] - b[1];
}

export interface Lifetime {
  start: Moment;
  /** When its result was handed on, as far as the run shows. */
  returned: Moment;
  end: Moment;
}

/** Merges the order of starting with the order of finishing. Where both could be first, the end of a call is. */
export function lifetimesOf(records: readonly StoredRecord[]): Map<StoredRecord, Lifetime> {
  const lifetimes = new Map<StoredRecord, Lifetime>();
  const open = new Map<string, Lifetime>();
  const positions = new Map(records.map((stored, position) => [stored, position]));
  let [ended, rank] = [0, 0];
  function endCalls(isOver: (time: number) => boolean): void {
    for (let next = records[ended]; next; next = records[++ended]) {
      const lifetime = lifetimes.get(next);
      if (!lifetime || !isOver(lifetime.end[0])) return;
      lifetime.end = [lifetime.end[0], rank++];
      if (open.delete(next.node)) lifetime.returned = lifetime.end;
    }
  }
  for (const stored of inStartingOrder(records)) {
    const { time, stagewire } = stored.record;
    const started = Date.parse(time.started);
    endCalls((time) => time <= started && ended < Number(positions.get(stored)));
    // An edge from a call that has no record yet shows that it had already returned.
    for (const { from } of stagewire?.edges ?? []) {
      const source = open.get(from);
      if (source) source.returned = [started, rank++];
      open.delete(from);
    }
    const end: Moment = [Date.parse(time.ended), Number.MAX_SAFE_INTEGER];
    const lifetime: Lifetime = { start: [started, rank++], returned: end, end };
    lifetimes.set(stored, lifetime);
    open.set(stored.node, lifetime);
  }
  endCalls(() => true);
  return lifetimes;
}
