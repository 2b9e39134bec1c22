// How a run went, by its own account. Whether that account is intact is the verdict's matter.

import { CLOSING_STAGE, outcomeOf } from "../../format/index.js";
import { namedInstrument, type StoredRecord, type StoredRun } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { cachedPerObject } from "./content.js";
import { inQuotes, sentence } from "./wording.js";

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

/** What the run itself says that it did not see. */
export function limitSentences({ records, manifest }: StoredRun): string[] {
  const last = records.at(-1)?.record;
  const { declared_stages = [], emitting_stages = [], optional_stages = [], boundaries = [] } = last?.coverage ?? {};
  const { outside_calls = [], late_secrets = [], recovered } = last?.stagewire ?? {};
  const lines = [
    manifest === undefined && "The run never closed. It was still going, or its process died",
    recovered && "The process died, and the run was closed afterwards. What ran last is not known",
    ...records.flatMap(({ record }) =>
      record.emission.gaps.map((gap) => `The record of ${inQuotes(gap.node ?? gap.stage)} has a gap: ${gap.reason}`),
    ),
    ...declared_stages
      .filter((stage) => !emitting_stages.includes(stage) && !optional_stages.includes(stage))
      .map((stage) => `The stage ${inQuotes(stage)} was planned, but has no record`),
    ...boundaries
      .filter(({ kind }) => kind !== "gap")
      .map(({ kind, name, note }) => `${inQuotes(name)} reached something that is not recorded (${kind}): ${note}`),
    ...outside_calls.map(
      ({ count, method, origin }) => `No stage recorded ${counted(Number(count), `${method} request`)} to ${origin}`,
    ),
    ...late_secrets.map((file) => `The file ${file} holds a secret that was learned too late to cut`),
    last && declared_stages.length === 0 && "The run did not say which stages it has, so one could be missing",
  ];
  return lines.filter((line) => typeof line === "string").map(sentence);
}
