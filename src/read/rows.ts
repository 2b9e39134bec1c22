// A run as rows of three tables, which is all that the filters and `usage` look at. Times are in milliseconds.

import { ReadError, unlessOutage } from "../files/index.js";
import { type Exchange, isTraceId, type Message, type Outcome, outcomeOf } from "../format/index.js";
import { bodyEntry, readDecodedBody } from "./content.js";
import type { JournalFacts } from "./journal.js";
import { readCharges } from "./model-call/charges.js";
import type { Charge } from "./model-call/dialect.js";
import { whyCallsMayBeMissing } from "./model-call/missing.js";
import { everyTagOf } from "./records.js";
import { isComplete, type StoredRecord, type StoredRun } from "./run.js";
import { plainSettings, Setup } from "./setup.js";

/** Worst first. */
export const OUTCOMES = ["error", "refused", "ok"] as const;

export interface RunRow {
  id: string;
  /** `null` until it has closed. */
  head: string | null;
  batch: number | null;
  started: number | null;
  ended: number | null;
  /** The worst among its records. A run that has not closed is never `ok`. */
  outcome: Outcome["class"] | null;
  complete: boolean;
  /** A JSON object. */
  tags: string;
  /** A JSON list of `[name, value]`: the values that its tags had before. `null` if there are none. */
  replaced_tags: string | null;
  /** A JSON list of the ids of the runs that it cites or replays. */
  cites: string;
  /** A JSON list of the ids of the traces that it is part of. */
  traces: string;
  /** A JSON list of `SetupItem`s. */
  setup: string;
  /** Why it may have made a model call that has no row. */
  missing_calls: string | null;
  /** How many rows it has in `stages`, and in `calls`. */
  records: number;
  exchanges: number;
}

export interface StageRow {
  run_id: string;
  node: string;
  stage: string;
  instrument: string;
  version: string;
  /** The instrument's settings as JSON. */
  config: string;
  outcome: Outcome["class"];
  started: number;
  ended: number;
}

/** An exchange has one row, or one for each of its charges if it has several. */
export interface CallRow {
  run_id: string;
  node: string;
  stage: string;
  /** Its number among that node's exchanges, from 1. */
  exchange: number;
  started: number;
  ended: number | null;
  origin: string;
  status: number | null;
  /** `null` for an exchange that is no model call. */
  api: string | null;
  /** The one that answered, or else the one that was asked for. */
  model: string | null;
  requested_model: string | null;
  /** Token counts, as `Billed` defines them. */
  input_tokens: number | null;
  output_tokens: number | null;
  cached_input_tokens: number | null;
  cache_write_tokens: number | null;
  cache_write_1h_tokens: number | null;
  /** As `Charge` defines them. */
  job: string | null;
  job_result: number | null;
  job_results_file: string | null;
}

export interface RunRows {
  run: RunRow;
  stages: StageRow[];
  calls: CallRow[];
  /** Why its calls may lack a model or counts: a body is missing or altered. */
  damage?: string;
  /** It has not closed, and no journal vouches that these are all its tags so far. */
  mayLackTags?: boolean;
}

export async function rowsOf(
  id: string,
  run: StoredRun,
  batch: number | null = null,
  journal?: JournalFacts,
): Promise<RunRows> {
  const stages = run.records.map((stored) => stageRow(id, stored));
  const calls: CallRow[] = [];
  const setup = new Setup();
  let damage: string | undefined;
  let undercount: string | undefined;
  for (const stored of run.records) {
    setup.addInstrument(stored.record);
    const readBody = async (message?: Message): Promise<Uint8Array | undefined> =>
      message &&
      readDecodedBody(run, stored, message).catch((error: unknown) => {
        if (error instanceof ReadError && error.code !== "too-large") damage ??= error.message;
        return unlessOutage(undefined)(error);
      });
    for (const [index, exchange] of (stored.record.stagewire?.exchanges ?? []).entries()) {
      const { state, response } = exchange;
      const isWhole = state === "complete" && !(response && bodyEntry(stored.record, response)?.partial);
      const charges = await readCharges(exchange, readBody, isWhole).catch(unlessOutage(undefined));
      for (const charge of charges?.length ? charges : [{}]) calls.push(callRow(id, stored, index, exchange, charge));
      const why = charges?.find((charge) => charge.undercounted)?.undercounted;
      if (why) undercount ??= `a model call of ${stored.node} ${why}`;
      const { requestedModel, model } = (exchange.method === "POST" && charges?.[0]) || {};
      setup.addModel(stored.record.stage.name, nameOf(requestedModel), nameOf(model));
    }
  }

  const worst = OUTCOMES.find((outcome) => stages.some((stage) => stage.outcome === outcome)) ?? null;
  const row: RunRow = {
    id,
    head: run.manifest?.chain_head ?? null,
    batch,
    started:
      stages.reduce<number | null>((first, { started }) => Math.min(first ?? started, started), null) ??
      journal?.started ??
      null,
    ended: stages.reduce<number | null>((last, { ended }) => Math.max(last ?? ended, ended), null),
    outcome: worst === "ok" && !run.manifest ? null : worst,
    complete: isComplete(run),
    ...tagColumns([...everyTagOf(run.records), ...(journal?.tags ?? [])]),
    cites: setAsJson([...run.records.flatMap(citedIds), journal?.cites]),
    traces: setAsJson([...run.records.flatMap(traceIds), journal?.trace]),
    setup: String(setup),
    missing_calls: whyCallsMayBeMissing(run) ?? undercount ?? null,
    records: stages.length,
    exchanges: calls.length,
  };
  return { run: row, stages, calls, damage, mayLackTags: !run.manifest && !journal?.hasAllTags };
}

function tagColumns(pairs: [string, string][]): Pick<RunRow, "tags" | "replaced_tags"> {
  const tags = Object.fromEntries(pairs);
  const replaced = new Set(pairs.filter(([name, value]) => tags[name] !== value).map((pair) => JSON.stringify(pair)));
  return { tags: JSON.stringify(tags), replaced_tags: replaced.size > 0 ? `[${[...replaced]}]` : null };
}

export function citedIds({ record }: StoredRecord): string[] {
  const { replay_of = [], cites = [], cites_by_id = [] } = record.stagewire ?? {};
  return [...[replay_of, cites].flat().map(({ id }) => id), ...cites_by_id];
}

export function traceIds({ record }: StoredRecord): string[] {
  return [record.stagewire?.trace_id, record.assertions.trace_id].filter(isTraceId);
}

function setAsJson(ids: (string | undefined)[]): string {
  return JSON.stringify([...new Set(ids)].filter((id) => id !== undefined));
}

function stageRow(id: string, { node, record }: StoredRecord): StageRow {
  const [started, ended] = [Date.parse(record.time.started), Date.parse(record.time.ended)];
  if (Number.isNaN(started + ended)) throw new ReadError("unreadable", `the time of ${node} cannot be read`);
  const { stage, instrument } = record;
  return {
    run_id: id,
    node,
    stage: stage.name,
    instrument: instrument.id,
    version: instrument.version,
    config: JSON.stringify(plainSettings(record)),
    outcome: outcomeOf(record).class,
    started,
    ended,
  };
}

function callRow(
  id: string,
  { node, record }: StoredRecord,
  index: number,
  exchange: Exchange,
  { api, model, requestedModel, billed, job, result, resultsFile }: Partial<Charge>,
): CallRow {
  return {
    run_id: id,
    node,
    stage: record.stage.name,
    exchange: index + 1,
    started: Date.parse(exchange.started) || Date.parse(record.time.started),
    ended: Date.parse(exchange.ended ?? "") || null,
    origin: URL.canParse(exchange.url) ? new URL(exchange.url).origin : "",
    status: countOf(Number(exchange.status)),
    api: api ?? null,
    model: nameOf(model ?? requestedModel),
    requested_model: nameOf(requestedModel),
    input_tokens: countOf(billed?.input),
    output_tokens: countOf(billed?.output),
    cached_input_tokens: countOf(billed?.cachedInput),
    cache_write_tokens: countOf(billed?.cacheWrite),
    cache_write_1h_tokens: countOf(billed?.cacheWriteHour),
    job: nameOf(job),
    job_result: countOf(result),
    job_results_file: nameOf(resultsFile),
  };
}

// A server may answer anything, and a column holds only what fits its type.

function countOf(number = Number.NaN): number | null {
  return Number.isInteger(number) && number >= 0 && number < 2 ** 31 ? number : null;
}

function nameOf(name: string | undefined): string | null {
  return name?.slice(0, 1024).toWellFormed() ?? null;
}
