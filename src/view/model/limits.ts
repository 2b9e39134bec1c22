// What a run says that it did not record, as limits of the whole run. For one record, see notes.ts.
import { type Boundary, type Gap, isBuiltInStage, type OutsideCall, type StageRecord } from "../../format/index.js";
import type { StoredRun } from "../../read/index.js";
import { cachedPerObject, counted, distinct, without } from "../../util/index.js";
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
