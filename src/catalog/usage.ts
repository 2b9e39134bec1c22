// Model calls, tokens and cost, added up by one key.

import { type OnProgress, type Reader, StoreError } from "../files/index.js";
import {
  type CallRow,
  type Columns,
  checkFilters,
  type Filters,
  locateEvidence,
  type RunRow,
  type RunRows,
  sameName,
  type Unsearched,
  usesModel,
} from "../read/index.js";
import { compareCodePoints, DAY, memoized } from "../util/index.js";
import { Jobs, type KeyedCall } from "./jobs.js";
import { dayOf } from "./part.js";
import { loadPricing } from "./prices.js";
import { scanRows } from "./scan.js";
import { type CatalogSnapshot, withSnapshotFor } from "./snapshot.js";

export interface UsageOptions extends Filters {
  /** `model`, which is the default, `day`, `stage` or `tag:KEY`. */
  by?: string;
  onProgress?: OnProgress;
}

export interface UsageRow {
  /** `null` for calls that do not say their model, or whose run lacks the tag. */
  key: string | null;
  calls: number;
  /** Input tokens, including cached ones, whichever way the vendor counts. */
  input: number;
  /** Output tokens, including reasoning. */
  output: number;
  /** An estimate in US dollars. `null` if some tokens have no known price, or no call has a count. */
  cost: number | null;
  cachedInput: number;
  cacheWrite: number;
  /** The cost of the calls that have a known price. */
  knownCost: number | null;
  /** Calls that have token counts but no known price. */
  unpriced: number;
  /** Calls without token counts, such as those that failed or broke off. */
  uncounted: number;
  /** Those of the uncounted calls that went to an API which is not known. */
  unknownApi: number;
}

export interface UsageReport {
  rows: UsageRow[];
  /** `complete` is false if tokens may be missing: a run is in `unsearched`, or an uncounted call may have been billed. */
  total: UsageRow & { complete: boolean };
  /** Runs that are or may be missing from the figures, wholly or in part. */
  unsearched: Unsearched[];
}

const COUNTED = [
  "api",
  "origin",
  "model",
  "started",
  "input_tokens",
  "output_tokens",
  "cached_input_tokens",
  "cache_write_tokens",
  "cache_write_1h_tokens",
  "status",
  "requested_model",
  "job",
  "job_result",
  "job_results_file",
] as const;

/** The filters choose runs. `stage` and `model` also choose among their calls. */
export async function usageOf(location: string | Blob | Reader, options: UsageOptions = {}): Promise<UsageReport> {
  return usageBy(grouping(options.by ?? "model"), location, options);
}

/** Each row's key is the start of a period, in milliseconds. */
export function usageOverTime(
  location: string | Reader,
  filters: Filters,
  startOf: (time: number) => number,
): Promise<UsageReport> {
  return usageBy({ keyOf: (call) => String(startOf(call.started)), columns: {} }, location, filters);
}

async function usageBy(
  { keyOf, isByModel, columns }: Grouping,
  location: string | Blob | Reader,
  options: UsageOptions,
): Promise<UsageReport> {
  checkFilters(options);
  const { stage, model, onProgress } = options;
  const place = await locateEvidence(location);
  const costOf = await loadPricing();

  async function addUp(snapshot: CatalogSnapshot): Promise<UsageReport> {
    const tallies = new Map<string | null, Tally>();
    const total = new Tally();
    const jobs = new Jobs();
    const doubts = new Map<string, string>();
    function count({ call, key }: KeyedCall): void {
      if ((stage !== undefined && !sameName(call.stage, stage)) || (model !== undefined && !usesModel(call, model)))
        return;
      const cost = costOf(call);
      tallies.set(key, (tallies.get(key) ?? new Tally()).add(call, cost));
      total.add(call, cost);
    }
    function take({ run, calls }: RunRows): void {
      if (run.missing_calls !== null) doubts.set(run.id, run.missing_calls);
      for (const call of calls) {
        if (call.api === null) continue;
        const keyed = { call, key: keyOf(call, run) };
        if (model !== undefined && (call.model ?? call.job) === null)
          doubts.set(run.id, "one of its calls names no model");
        if (call.job === null) count(keyed);
        else jobs.add(call.job, keyed);
      }
    }
    const unread = await scanRows(snapshot, {
      // A run that shows no call to this model may still lack one, or hold the results of a job.
      filters: options.outcome === undefined ? { ...options, model: undefined } : options,
      columns: {
        run: ["id", "missing_calls", ...(columns.run ?? [])],
        calls: [...COUNTED, ...(columns.calls ?? []), ...(stage === undefined ? [] : (["stage"] as const))],
      },
      take,
      onProgress,
    });
    for (const { call, key } of jobs.calls()) count({ call, key: isByModel ? call.model : key });
    for (const { id, reason } of unread) doubts.set(id, reason);
    const unsearched = [...doubts].sort(([a], [b]) => compareCodePoints(a, b)).map(([id, reason]) => ({ id, reason }));
    const sorted = [...tallies].sort(([a], [b]) => (a === null ? 1 : b === null ? -1 : compareCodePoints(a, b)));
    return {
      rows: sorted.map(([key, tally]) => tally.row(key)),
      total: { ...total.row(null), complete: unsearched.length === 0 && !total.mayLackTokens },
      unsearched,
    };
  }
  return withSnapshotFor(place, options, addUp);
}

interface Grouping {
  keyOf(call: CallRow, run: RunRow): string | null;
  /** Set if the key is the model, which for a job only its results may say. */
  isByModel?: true;
  columns: Partial<Columns>;
}

function grouping(by: string): Grouping {
  const [, kind, tag] = /^(model$|day$|stage$|tag:(?=.))(.*)/is.exec(by.trim()) ?? [];
  const nameOfDay = memoized((day: number) => dayOf(day * DAY));
  switch (kind?.toLowerCase()) {
    case "model":
      return { keyOf: (call) => call.model, isByModel: true, columns: {} };
    case "day":
      return { keyOf: (call) => nameOfDay(Math.floor(call.started / DAY)), columns: {} };
    case "stage":
      return { keyOf: (call) => call.stage, columns: { calls: ["stage"] } };
    case "tag:":
      return {
        keyOf: (_, run) => new Map(Object.entries<string>(JSON.parse(run.tags))).get(String(tag)) ?? null,
        columns: { run: ["tags"] },
      };
    default:
      throw new StoreError("bad-filter", `Usage goes by model, day, stage or tag:KEY, not by ${JSON.stringify(by)}.`);
  }
}

/** A redirect or a refusal. With 408 and 499, someone stopped waiting for a model that may have been running. */
function wasTurnedAway({ status }: CallRow): boolean {
  return status !== null && status >= 300 && status < 499 && status !== 408;
}

class Tally {
  private calls = 0;
  private input = 0;
  private output = 0;
  private cachedInput = 0;
  private cacheWrite = 0;
  private unpriced = 0;
  private uncounted = 0;
  private unknownApi = 0;
  /** Whether an uncounted call may have been billed. One that the vendor refused was not. */
  mayLackTokens = false;
  /** Summed as integers, so that the total does not depend on the order of the calls. */
  private nanodollars = 0;

  add(call: CallRow, cost: number | undefined): this {
    this.calls++;
    this.input += call.input_tokens ?? 0;
    this.output += call.output_tokens ?? 0;
    this.cachedInput += call.cached_input_tokens ?? 0;
    this.cacheWrite += call.cache_write_tokens ?? 0;
    if (call.api === "unknown") this.unknownApi++;
    if (call.input_tokens === null && call.output_tokens === null) {
      this.uncounted++;
      this.mayLackTokens ||= !wasTurnedAway(call);
    } else if (cost === undefined) this.unpriced++;
    else this.nanodollars += Math.round(cost * 1e9);
    return this;
  }

  row(key: string | null): UsageRow {
    const { calls, input, output, cachedInput, cacheWrite, unpriced, uncounted, unknownApi } = this;
    const knownCost = calls > unpriced + uncounted ? this.nanodollars / 1e9 : null;
    return {
      key,
      calls,
      input,
      output,
      cost: unpriced > 0 ? null : knownCost,
      cachedInput,
      cacheWrite,
      knownCost,
      unpriced,
      uncounted,
      unknownApi,
    };
  }
}
