// The model of a whole run. `RunSummary` is also the documented output of `stagewire show RUN --json`.

import { type Citation, outcomeOf } from "../../format/index.js";
import {
  type Evaluation,
  inStartingOrder,
  isComplete,
  outputRecordOf,
  readEvaluation,
  type StoredRecord,
  type StoredRun,
  tagsOf,
  traceIds,
} from "../../read/index.js";
import { cachedPerObject, distinct, unlessEmpty } from "../../util/index.js";
import { limitsOfRun, type RunLimits } from "./limits.js";
import type { OpenedRun } from "./open.js";
import { type StageSummary, summarizeStage } from "./stage.js";

export interface RunSummary extends RunLimits {
  id: string;
  /** `null` until the run has closed. */
  head: string | null;
  closed: boolean;
  /** As `verify --require complete` means it. */
  complete: boolean;
  tags: Record<string, string>;
  /** Present if `evaluate` recorded the run. */
  evaluation?: Evaluation;
  replayOf?: Citation;
  /** The run whose late work this one holds. */
  continues?: Citation;
  /** The node whose result is what the run's function returned. */
  output?: string;
  cites: Citation[];
  /** Cited runs whose head was not recorded, so that nothing binds their content. */
  citesById: string[];
  /** The ids of the traces that it is part of. Absent if there are none. */
  traces?: string[];
  stages: StageSummary[];
  problems: string[];
}

export async function summarizeRun(run: OpenedRun): Promise<RunSummary> {
  const records = run.records.map(({ record }) => record);
  const additions = records.flatMap((record) => record.stagewire ?? []);
  const stages: StageSummary[] = [];
  for (const stored of run.records) stages.push(await summarizeStage(run, stored));
  return {
    id: run.id,
    head: run.manifest?.chain_head ?? null,
    closed: run.manifest !== undefined,
    complete: isComplete(run),
    tags: tagsOf(run.records),
    evaluation: await readEvaluation(run),
    replayOf: additions[0]?.replay_of,
    continues: additions[0]?.continues,
    output: outputRecordOf(run)?.node,
    cites: distinct(additions.flatMap((ours) => ours.cites ?? [])),
    citesById: distinct(additions.flatMap((ours) => ours.cites_by_id ?? [])),
    traces: unlessEmpty(distinct(run.records.flatMap(traceIds))),
    ...limitsOfRun(run),
    stages,
    problems: run.problems,
  };
}

/** How a run went, by its own account. Whether that account is intact is for the verdict to say. */
export const RUN_OUTCOMES = {
  ok: "Ran without error",
  refused: "Refused",
  error: "Had an error",
  unclosed: "Unfinished",
};
export type RunOutcome = keyof typeof RUN_OUTCOMES;

export const failedOrRefused = cachedPerObject(({ records }: StoredRun): StoredRecord[] =>
  records.filter(({ record }) => outcomeOf(record).class !== "ok"),
);

export function outcomeOfRun(run: StoredRun): RunOutcome {
  const classes = failedOrRefused(run).map(({ record }) => outcomeOf(record).class);
  if (classes.some((outcome) => outcome !== "refused")) return "error";
  if (run.manifest === undefined) return "unclosed";
  return classes.length > 0 ? "refused" : "ok";
}

export function startTimeOf(run: StoredRun | undefined): string | undefined {
  return run && inStartingOrder(run.records)[0]?.record.time.started;
}
