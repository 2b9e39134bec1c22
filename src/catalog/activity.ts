// Runs, errors, latency, tokens and cost over time.

import type { Reader } from "../files/index.js";
import { checkFilters, type Filters, locateEvidence, type RunRow, type Unsearched } from "../read/index.js";
import { DAY, groupBy } from "../util/index.js";
import { scanRows } from "./scan.js";
import { type CatalogSnapshot, withSnapshotFor } from "./snapshot.js";
import { type UsageRow, usageOverTime } from "./usage.js";

/** Times are in milliseconds. */
export interface Period {
  start: number;
  runs: number;
  errors: number;
  /** The median and the 95th percentile of how long its closed runs took. */
  median?: number;
  p95?: number;
  usage?: UsageRow;
}

export interface Activity {
  /** How long each period is. */
  length: number;
  /** Oldest first. One in which nothing began is left out. */
  periods: Period[];
  /** Whether the tokens are all counted. */
  isComplete: boolean;
  unsearched: Unsearched[];
}

type TimedRun = Pick<RunRow, "started" | "ended" | "outcome" | "head">;

const MINUTE = 60_000;
const LENGTHS = [1000, 10_000, MINUTE, 10 * MINUTE, 60 * MINUTE, DAY / 4, DAY, 7 * DAY];
const MOST_PERIODS = 90;

export async function activityOf(location: string | Reader, filters: Filters): Promise<Activity> {
  checkFilters(filters);
  const place = await locateEvidence(location);
  async function collect(snapshot: CatalogSnapshot): Promise<TimedRun[]> {
    const runs: TimedRun[] = [];
    await scanRows(snapshot, {
      filters,
      columns: { run: ["started", "ended", "outcome", "head"] },
      take: ({ run }) => run.started !== null && runs.push(run),
    });
    return runs.sort((a, b) => Number(a.started) - Number(b.started));
  }
  const runs = await withSnapshotFor(place, filters, collect);
  const span = (runs.at(-1)?.started ?? 0) - (runs[0]?.started ?? 0);
  const length = LENGTHS.find((each) => span / each < MOST_PERIODS) ?? 30 * DAY;
  const startOf = (time: number): number => Math.floor(time / length) * length;
  const periods = new Map<number, Period>();
  for (const [start, within] of groupBy(runs, ({ started }) => startOf(Number(started)))) {
    const took = within.flatMap(({ started, ended, head }) => (head && ended ? ended - Number(started) : []));
    took.sort((a, b) => a - b);
    const [median, p95] = [0.5, 0.95].map((share) => took[Math.ceil(share * took.length) - 1]);
    const errors = within.filter(({ outcome }) => outcome === "error").length;
    periods.set(start, { start, runs: within.length, errors, median, p95 });
  }
  const { rows, total, unsearched } = await usageOverTime(location, filters, startOf);
  for (const usage of rows) {
    const start = Number(usage.key);
    periods.set(start, { start, runs: 0, errors: 0, ...periods.get(start), usage });
  }
  const inOrder = [...periods.values()].sort((a, b) => a.start - b.start);
  return { length, periods: inOrder, isComplete: total.complete, unsearched };
}
