// The model of one stage call, in three sizes: a heading, a summary for a list, and the detail with its values.
// The last two are also the documented output of `stagewire show --json`.

import {
  type Additions,
  type Assertions,
  type Boundary,
  CLOSING_STAGE,
  type Exchange,
  isEdge,
  type Outcome,
  outcomeOf,
  type RecordedInstrument,
  type Trust,
} from "../../format/index.js";
import {
  decodedConfig,
  namedInstrument,
  type ParsedCall,
  type StoredRecord,
  type StoredRun,
  trustOf,
  upstreamNodesOf,
} from "../../read/index.js";
import { type DriverCallSummary, summarizeDriverCall } from "./driver-call.js";
import { boundariesOf } from "./limits.js";
import { type Note, notesOf } from "./notes.js";
import type { OpenedRun } from "./open.js";
import { modelCallsOf } from "./turns.js";
import { MAX_DECODED_BYTES, type ShownMessage, type ShownValue, ValueReader } from "./values.js";
import { sentence } from "./wording.js";

/** What can be said of a stage call without reading any file. */
export interface StageHeading {
  index: string;
  node: string;
  /** For a stage named `tool` or `model`: which tool or model it was. */
  instrumentId?: string;
  /** The node that this call was made inside. */
  parent?: string;
  badge: "RECEIPT" | "DECLARED";
  outcome: Outcome;
}

export interface StageSummary extends StageHeading {
  /** Weakest first. */
  trust: { inputs: Trust[]; outputs: Trust[] };
  started: string;
  ended: string;
  /** For a query, a Redis command or an MCP call. */
  driverCall?: DriverCallSummary;
  exchanges: ExchangeSummary[];
  notes: Note[];
}

export interface ExchangeSummary
  extends Pick<Exchange, "method" | "url" | "peer" | "via" | "status" | "state" | "reason"> {
  /** From 1, as --exchange takes it. */
  number: number;
  modelCall?: ParsedCall;
}

/** The stage calls and the runs that a stage call drew on. */
export interface StageLinks extends Pick<Additions, "cites"> {
  /** The nodes whose results it used. */
  after: string[];
  /** Cited runs whose head was not recorded, so that nothing binds their content. */
  citesById?: string[];
}

export interface StageDetail extends StageSummary, StageLinks, Pick<Additions, "error"> {
  run: string;
  file: string;
  digest: string;
  instrument: RecordedInstrument;
  config?: unknown;
  /** Whom a driver's call went to. */
  peer?: string;
  /** The run's other calls of the same stage. */
  otherCalls: string[];
  /** What the stage reached that could not be recorded. A record names these by stage, not by call. */
  boundaries: Boundary[];
  /** Only the first record has the run's input. */
  runInput?: ShownValue;
  inputs: ShownValue[];
  outputs: ShownValue[];
  assertions: Assertions;
  exchanges: ShownExchange[];
  problems: string[];
}

export interface ShownExchange extends ExchangeSummary {
  request: ShownMessage;
  response?: ShownMessage;
}

export function headingOf(stored: StoredRecord): StageHeading {
  const { record } = stored;
  return {
    index: record.stage.index,
    node: stored.node,
    instrumentId: namedInstrument(stored),
    parent: record.stagewire?.parent,
    badge: record.instrument.rederivable === "true" ? "RECEIPT" : "DECLARED",
    outcome: outcomeOf(record),
  };
}

export function linksOf(stored: StoredRecord): StageLinks {
  const ours = stored.record.stagewire;
  return { after: upstreamNodesOf(stored), cites: ours?.cites, citesById: ours?.cites_by_id };
}

export async function summarizeStage(run: StoredRun, stored: StoredRecord): Promise<StageSummary> {
  const { record } = stored;
  const calls = await modelCallsOf({ run, stored }, { maxBytes: MAX_DECODED_BYTES, intactOnly: true });
  const callOf = new Map(calls.map(({ exchange, call }) => [exchange, call]));
  return {
    ...headingOf(stored),
    trust: { inputs: trustOf(record, "input"), outputs: trustOf(record, "output") },
    started: record.time.started,
    ended: record.time.ended,
    driverCall: await summarizeDriverCall({ run, stored }),
    exchanges: (record.stagewire?.exchanges ?? []).map((exchange, i) => {
      const { method, url, peer, via, status, state, reason } = exchange;
      return { number: i + 1, method, url, peer, via, status, state, reason, modelCall: callOf.get(exchange) };
    }),
    notes: notesOf(record),
  };
}

export async function detailStage(run: OpenedRun, stored: StoredRecord): Promise<StageDetail> {
  const { record } = stored;
  const ours = record.stagewire;
  const summary = await summarizeStage(run, stored);
  const values = new ValueReader({ run, stored });

  const exchanges: ShownExchange[] = [];
  for (const [i, { request, response }] of (ours?.exchanges ?? []).entries()) {
    const messages = { request: await values.message(request), response: response && (await values.message(response)) };
    exchanges.push({ ...(summary.exchanges[i] as ExchangeSummary), ...messages });
  }
  const outputs = await values.remaining(record.outputs);
  const inputs = await values.remaining(record.inputs.filter((entry) => !isEdge(entry)));
  const runInput = ours?.input && (await values.value(ours.input));
  return {
    run: run.id,
    ...summary,
    file: stored.file,
    digest: stored.digest,
    instrument: record.instrument,
    config: ours && decodedConfig(ours),
    peer: ours?.peer,
    ...linksOf(stored),
    otherCalls: run.records
      .filter((other) => other !== stored && other.record.stage.name === record.stage.name)
      .map((other) => other.node),
    boundaries: boundariesOf([record]).filter(({ name }) => name === record.stage.name),
    error: ours?.error,
    ...{ runInput, inputs, outputs, assertions: record.assertions, exchanges },
    problems: [...run.problems, ...values.problems],
  };
}

/** Why a stage call was not ok: what it threw, and the HTTP error behind that. */
export function whyNotOk({ record }: StoredRecord): string | undefined {
  const outcome = outcomeOf(record);
  if (outcome.class === "ok") return undefined;
  if (outcome.class === "refused") return sentence(outcome.reason);
  const thrown = record.stagewire?.error;
  const stated = /^\d{3}$/.test(outcome.status)
    ? `HTTP ${outcome.status} from ${outcome.origin}: ${outcome.body}`
    : `${outcome.status}: ${outcome.body}`;
  if (thrown === undefined) return stated;
  const threw = `${thrown.name}: ${thrown.message}`;
  return outcome.body === thrown.message && outcome.status === thrown.name ? threw : `${threw}\n${stated}`;
}

export function stageTitle(stored: StoredRecord): string {
  if (stored.record.stage.name === CLOSING_STAGE) return "End of the run";
  return [stored.node, namedInstrument(stored)].filter(Boolean).join(" · ");
}
