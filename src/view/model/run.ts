// What `stagewire show RUN` prints. With --json, these shapes are its output.

import {
  type Boundary,
  type Citation,
  CLOSING_STAGE,
  type Exchange,
  type Gap,
  isEdge,
  type Outcome,
  type OutsideCall,
  outcomeOf,
  type StageRecord,
  TRUST_CLASSES,
  type Trust,
} from "../../format/index.js";
import {
  type Evaluation,
  type ModelCall,
  namedInstrument,
  readEvaluation,
  readModelCalls,
  type StoredRecord,
  type StoredRun,
  tagsOf,
} from "../../read/index.js";
import { without } from "../../util/index.js";
import { entryNotes, messageNotes, type Note, recordNotes, stateNotes } from "./notes.js";
import type { OpenedRun } from "./open.js";

/** Larger values and bodies are checked and named, but not decoded. */
export const SHOWN_BYTES = 32 * 2 ** 20;

export interface RunSummary {
  id: string;
  /** `null` until the run has closed. */
  head: string | null;
  closed: boolean;
  /** As its last record claims. */
  complete: boolean;
  recovered: boolean;
  tags: Record<string, string>;
  /** Of a run that `evaluate` recorded. */
  evaluation?: Evaluation;
  replayOf?: Citation;
  cites: Citation[];
  /** Runs that it cites with no head. */
  citesById: string[];
  /** Declared stages that have no record. */
  missing: { stage: string; optional: boolean }[];
  /** A run that declares none cannot be complete. */
  declaresStages: boolean;
  /** Stages that have a record, though the run declares others and not these. */
  undeclaredStages: string[];
  gaps: Gap[];
  boundaries: Boundary[];
  outsideCalls: OutsideCall[];
  /** Files that hold a secret which was learned after they were written. */
  lateSecrets: string[];
  stages: StageSummary[];
  problems: string[];
}

export interface StageSummary {
  index: string;
  node: string;
  /** Of a stage `tool` or `model`: which one. */
  instrumentId?: string;
  /** The node that this call was made inside. */
  parent?: string;
  badge: "RECEIPT" | "DECLARED";
  outcome: Outcome;
  /** Weakest first. */
  trust: { inputs: Trust[]; outputs: Trust[] };
  started: string;
  ended: string;
  exchanges: ExchangeSummary[];
  notes: Note[];
}

export interface ExchangeSummary extends Pick<Exchange, "method" | "url" | "status" | "state" | "reason"> {
  /** From 1, as --exchange takes it. */
  number: number;
  modelCall?: Omit<ModelCall, "exchange">;
}

export async function summarizeRun(run: OpenedRun): Promise<RunSummary> {
  const records = run.records.map(({ record }) => record);
  const additions = records.flatMap((record) => record.stagewire ?? []);
  const coverage = records.at(-1)?.coverage;
  const declared = coverage?.declared_stages ?? [];
  const emitted = new Set(records.map((record) => record.stage.name));
  const stages: StageSummary[] = [];
  for (const stored of run.records) stages.push(await summarizeStage(run, stored));
  return {
    id: run.id,
    head: run.manifest?.chain_head ?? null,
    closed: run.manifest !== undefined,
    complete: run.manifest !== undefined && coverage?.completeness === "complete" && run.problems.length === 0,
    recovered: additions.some((ours) => ours.recovered),
    tags: tagsOf(run.records),
    evaluation: await readEvaluation(run),
    replayOf: additions[0]?.replay_of,
    cites: distinct(additions.flatMap((ours) => ours.cites ?? [])),
    citesById: distinct(additions.flatMap((ours) => ours.cites_by_id ?? [])),
    declaresStages: declared.length > 0,
    undeclaredStages: declared.length > 0 ? without([...emitted], [...declared, CLOSING_STAGE]) : [],
    missing: declared
      .filter((stage) => !emitted.has(stage))
      .map((stage) => ({ stage, optional: coverage?.optional_stages?.includes(stage) ?? false })),
    gaps: distinct([...records.flatMap((record) => record.emission.gaps), ...(run.manifest?.gaps ?? [])]),
    boundaries: boundariesOf(records),
    outsideCalls: additions.flatMap((ours) => ours.outside_calls ?? []),
    lateSecrets: additions.flatMap((ours) => ours.late_secrets ?? []),
    stages,
    problems: run.problems,
  };
}

export async function summarizeStage(run: StoredRun, stored: StoredRecord): Promise<StageSummary> {
  const { record } = stored;
  const exchanges = record.stagewire?.exchanges ?? [];
  const calls = await readModelCalls(run, stored, { maxBytes: SHOWN_BYTES });
  const callAt = new Map(calls.map(({ exchange, ...call }) => [exchange, call]));
  return {
    index: record.stage.index,
    node: stored.node,
    instrumentId: namedInstrument(stored),
    parent: record.stagewire?.parent,
    badge: record.instrument.rederivable === "true" ? "RECEIPT" : "DECLARED",
    outcome: outcomeOf(record),
    trust: { inputs: trustOf(record, "input"), outputs: trustOf(record, "output") },
    started: record.time.started,
    ended: record.time.ended,
    exchanges: exchanges.map(({ method, url, status, state, reason }, i) => ({
      number: i + 1,
      ...{ method, url, status, state, reason },
      modelCall: callAt.get(i),
    })),
    notes: distinct([
      ...recordNotes(record),
      ...[...record.inputs, ...record.outputs].flatMap(entryNotes),
      // The record lists its withheld bodies itself, with the reason.
      ...exchanges.flatMap(exchangeNotes).filter(({ kind }) => kind !== "withheld"),
    ]),
  };
}

function trustOf(record: StageRecord, side: "input" | "output"): Trust[] {
  const entries = record[`${side}s`].filter((entry) => !isEdge(entry));
  const withheld = record.stagewire?.withheld?.filter((value) => value.side === side) ?? [];
  return TRUST_CLASSES.filter((trust) => [...entries, ...withheld].some((value) => value.trust_class === trust));
}

function exchangeNotes(exchange: Exchange): Note[] {
  const { request, response } = exchange;
  return [
    ...stateNotes(exchange),
    ...messageNotes(request, "request"),
    ...(response ? messageNotes(response, "response") : []),
  ];
}

export function boundariesOf(records: StageRecord[]): Boundary[] {
  return distinct(records.flatMap((record) => record.coverage.boundaries).map(asBoundary));
}

/** The preview leaves a boundary's form open. */
function asBoundary(boundary: unknown): Boundary {
  const { kind, name, note } = Object(boundary);
  const typed = [kind, name, note].every((member) => typeof member === "string");
  return typed ? { kind, name, note } : { kind: "unknown", name: "", note: JSON.stringify(boundary) };
}

function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
