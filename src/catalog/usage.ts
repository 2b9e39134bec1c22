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
import { asksForDamage } from "./find.js";
import { dayOf } from "./part.js";
import { loadPricing } from "./prices.js";
import { scanRows } from "./scan.js";
import { type CatalogSnapshot, withoutCatalog, withSnapshot } from "./snapshot.js";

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
}

export interface UsageReport {
  rows: UsageRow[];
  total: UsageRow;
  /** Runs that are missing from the figures, wholly or in part. */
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
] as const;

/** The filters choose runs. `stage` and `model` also choose among their calls. */
export async function usageOf(location: string | Blob | Reader, options: UsageOptions = {}): Promise<UsageReport> {
  checkFilters(options);
  const { stage, model, by = "model", onProgress } = options;
  const { keyOf, columns } = grouping(by);
  const place = await locateEvidence(location);
  const costOf = await loadPricing();

  async function addUp(snapshot: CatalogSnapshot): Promise<UsageReport> {
    const tallies = new Map<string | null, Tally>();
    const total = new Tally();
    function take({ run, calls }: RunRows): void {
      for (const call of calls) {
        if (call.api === null) continue;
        if ((stage !== undefined && !sameName(call.stage, stage)) || (model !== undefined && !usesModel(call, model)))
          continue;
        const key = keyOf(call, run);
        const tally = tallies.get(key) ?? new Tally();
        const cost = costOf(call);
        tallies.set(key, tally.add(call, cost));
        total.add(call, cost);
      }
    }
    const calls = [...COUNTED, ...(columns.calls ?? []), ...(stage === undefined ? [] : (["stage"] as const))];
    const unsearched = await scanRows(snapshot, { filters: options, columns: { ...columns, calls }, take, onProgress });
    const sorted = [...tallies].sort(([a], [b]) => (a === null ? 1 : b === null ? -1 : compareCodePoints(a, b)));
    return { rows: sorted.map(([key, tally]) => tally.row(key)), total: total.row(null), unsearched };
  }
  return asksForDamage(options) ? addUp(await withoutCatalog(place)) : withSnapshot(place, addUp);
}

function grouping(by: string): { keyOf(call: CallRow, run: RunRow): string | null; columns: Partial<Columns> } {
  const [, kind, tag] = /^(model$|day$|stage$|tag:(?=.))(.*)/is.exec(by.trim()) ?? [];
  const nameOfDay = memoized((day: number) => dayOf(day * DAY));
  switch (kind?.toLowerCase()) {
    case "model":
      return { keyOf: (call) => call.model, columns: {} };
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

class Tally {
  private calls = 0;
  private input = 0;
  private output = 0;
  private cachedInput = 0;
  private cacheWrite = 0;
  private unpriced = 0;
  private uncounted = 0;
  /** Summed as integers, so that the total does not depend on the order of the calls. */
  private nanodollars = 0;

  add(call: CallRow, cost: number | undefined): this {
    this.calls++;
    this.input += call.input_tokens ?? 0;
    this.output += call.output_tokens ?? 0;
    this.cachedInput += call.cached_input_tokens ?? 0;
    this.cacheWrite += call.cache_write_tokens ?? 0;
    if (call.input_tokens === null && call.output_tokens === null) this.uncounted++;
    else if (cost === undefined) this.unpriced++;
    else this.nanodollars += Math.round(cost * 1e9);
    return this;
  }

  row(key: string | null): UsageRow {
    const { calls, input, output, cachedInput, cacheWrite, unpriced, uncounted } = this;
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
    };
  }
}
