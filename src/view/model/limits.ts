// What a run says that it did not record: as limits of the whole run, and as notes on one record.
import {
  type Boundary,
  type Cut,
  type Entry,
  type Exchange,
  type Gap,
  isBuiltInStage,
  type OutsideCall,
  type StageRecord,
} from "../../format/index.js";
import type { StoredRun } from "../../read/index.js";
import { cachedPerObject, counted, without } from "../../util/index.js";
import { entryName } from "./content.js";
import { inQuotes, sentence } from "./wording.js";

export interface RunLimits {
  /** A run that declares no stages cannot be complete. */
  declaresStages: boolean;
  /** Stages that have a record, but are not among those that the run declares. */
  undeclaredStages: string[];
  /** Declared stages that have no record. */
  missing: { stage: string; optional: boolean }[];
  /** The process died, and the run was closed afterwards. */
  recovered: boolean;
  gaps: Gap[];
  boundaries: Boundary[];
  outsideCalls: OutsideCall[];
  /** Files that hold a secret which was learned after they were written. */
  lateSecrets: string[];
}

/** Reads every record, since the last one repeats only one boundary for each kind and stage. */
export const limitsOfRun = cachedPerObject((run: StoredRun): RunLimits => {
  const records = run.records.map(({ record }) => record);
  const recorded = distinct(records.map(({ stage }) => stage.name));
  const { declared_stages: declared = [], optional_stages: optional } = records.at(-1)?.coverage ?? {};
  return {
    declaresStages: declared.length > 0,
    undeclaredStages: declared.length > 0 ? without(recorded, declared).filter((name) => !isBuiltInStage(name)) : [],
    missing: without(declared, recorded).map((stage) => ({ stage, optional: optional?.includes(stage) ?? false })),
    recovered: records.some(({ stagewire }) => stagewire?.recovered),
    gaps: distinct([...records.flatMap(({ emission }) => emission.gaps), ...(run.manifest?.gaps ?? [])]),
    boundaries: boundariesOf(records),
    outsideCalls: records.flatMap(({ stagewire }) => stagewire?.outside_calls ?? []),
    lateSecrets: records.flatMap(({ stagewire }) => stagewire?.late_secrets ?? []),
  };
});

/** The run's limits as sentences. */
export function limitSentences(run: StoredRun): string[] {
  const limits = limitsOfRun(run);
  const lines = [
    run.manifest === undefined && "The run never closed. It was still going, or its process died",
    limits.recovered && "The process died, and the run was closed afterwards. What ran last is not known",
    ...limits.gaps.map((gap) => `The record of ${inQuotes(gap.node ?? gap.stage)} has a gap: ${gap.reason}`),
    ...limits.missing
      .filter(({ optional }) => !optional)
      .map(({ stage }) => `The stage ${inQuotes(stage)} was planned, but has no record`),
    ...limits.undeclaredStages.map((stage) => `The stage ${inQuotes(stage)} has a record, but was not planned`),
    ...limits.boundaries
      .filter(({ kind }) => kind !== "gap")
      .map(
        ({ kind, name, note }) =>
          `${name ? inQuotes(name) : "The run"} reached something that is not recorded (${kind}): ${note}`,
      ),
    ...limits.outsideCalls
      .filter(({ telemetry }) => !telemetry)
      .map(
        ({ count, method, origin }) => `No stage recorded ${counted(Number(count), `${method} request`)} to ${origin}`,
      ),
    ...limits.lateSecrets.map((file) => `The file ${file} may hold a secret that was learned too late to cut`),
    run.records.length > 0 &&
      !limits.declaresStages &&
      "The run did not say which stages it has, so one could be missing",
  ];
  return lines.filter((line) => typeof line === "string").map(sentence);
}

export function boundariesOf(records: StageRecord[]): Boundary[] {
  return distinct(records.flatMap((record) => record.coverage.boundaries).map(asBoundary));
}

/** Another writer's boundary may have any shape: the preview of the format does not fix one. */
function asBoundary(boundary: unknown): Boundary {
  const { kind, name, note } = Object(boundary);
  const typed = [kind, name, note].every((member) => typeof member === "string");
  return typed ? { kind, name, note } : { kind: "unknown", name: "", note: JSON.stringify(boundary) };
}

export function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

/** One way in which a record holds less than what happened. */
export interface Note {
  kind:
    | "downgraded"
    | "cut"
    | "partial"
    | "withheld"
    | "not-recorded"
    | "placeholder"
    | "inexact"
    | "telemetry"
    | "unsearched"
    | "undeclared";
  text: string;
}

const noteIf = (condition: unknown, kind: Note["kind"], text: string): Note[] => (condition ? [{ kind, text }] : []);

function cutNotes(cuts: readonly Cut[] | undefined, place: string): Note[] {
  const reasons = [...new Set(cuts?.map((cut) => cut.reason))].join(", ");
  return noteIf(cuts?.length, "cut", `${place}: ${reasons}`);
}

export function entryNotes(entry: Entry): Note[] {
  const name = entryName(entry);
  const parts = entry.placeholders === "1" ? "1 part is" : `${entry.placeholders} parts are`;
  return [
    ...cutNotes(entry.cuts, name),
    ...noteIf(entry.partial, "partial", `${name}: ${entry.partial}`),
    ...noteIf(entry.placeholders, "placeholder", `${name} (${parts} not data, such as a client)`),
  ];
}

/** Notes on a message's head and framing. For those on its body, see `entryNotes`. */
export function messageNotes(exchange: Exchange, side: "request" | "response"): Note[] {
  const message = exchange[side];
  if (!message) return [];
  const isTelemetry = exchange.telemetry && message.no_body === "not-recorded";
  const saidAlready =
    isTelemetry || message.no_body === "withheld" || (message.decoded && message.inexact?.includes("stored decoded"));
  return [
    ...cutNotes(message.head_cuts, `${side} head`),
    ...cutNotes(message.trailer_cuts, `${side} trailers`),
    ...cutNotes(message.framing?.cuts, `${side} framing`),
    ...noteIf(message.head_form !== "wire", "inexact", decodedHeadText(side)),
    ...noteIf(message.decoded, "inexact", `the ${side} body was decompressed, to cut a secret from it`),
    ...noteIf(!saidAlready && message.inexact, "inexact", `${side}: ${message.inexact}`),
    ...noteIf(message.unsearched, "unsearched", `${side} body: ${message.unsearched}`),
    ...noteIf(message.no_body === "withheld", "withheld", `${side} body`),
    ...(isTelemetry
      ? noteIf(true, "telemetry", "a tracer's batch may hold other users' data, so only its heads are kept")
      : noteIf(message.no_body === "not-recorded", "not-recorded", `${side} body`)),
  ];
}

export const decodedHeadText = (side: string): string => `the ${side} head is decoded fields, not wire bytes`;

export function stateNotes({ state, reason }: Exchange): Note[] {
  return noteIf(state === "partial", "partial", `the exchange did not finish: ${reason ?? "no reason given"}`);
}

/** Every note on a record, its entries and its exchanges. */
export function notesOf(record: StageRecord): Note[] {
  const ofExchanges = (record.stagewire?.exchanges ?? []).flatMap((exchange) => [
    ...stateNotes(exchange),
    ...messageNotes(exchange, "request"),
    ...messageNotes(exchange, "response"),
  ]);
  return distinct([
    ...recordNotes(record),
    ...[...record.inputs, ...record.outputs].flatMap(entryNotes),
    // The record lists its withheld bodies itself, with the reason.
    ...ofExchanges.filter(({ kind }) => kind !== "withheld"),
  ]);
}

function recordNotes({ instrument, assertions, stagewire }: StageRecord): Note[] {
  const undeclared = Array.isArray(assertions.undeclared) ? assertions.undeclared.filter(isText) : [];
  const absent = (kind: Note["kind"], list: { side: string; name: string; reason: string }[] = []): Note[] =>
    list.map(({ side, name, reason }) => ({ kind, text: `${side} ${name}: ${reason}` }));
  const downgraded = stagewire && instrument.rederivable_note?.startsWith("declared rederivable");
  return [
    ...noteIf(downgraded, "downgraded", String(instrument.rederivable_note)),
    ...absent("withheld", stagewire?.withheld),
    ...absent("not-recorded", stagewire?.not_recorded),
    ...noteIf(stagewire?.cut_from?.length, "cut", `the record's ${stagewire?.cut_from?.join(", ")}: secret`),
    ...noteIf(undeclared.length, "undeclared", undeclared.join(", ")),
  ];
}

const isText = (value: unknown): value is string => typeof value === "string";
