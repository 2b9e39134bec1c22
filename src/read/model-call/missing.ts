// Whether a run's exchanges are all of its model calls.
import { CLOSING_STAGE, isCrossingKind } from "../../format/index.js";
import type { StoredRecord, StoredRun } from "../run.js";

/** Kinds of boundary behind which no model is asked, or whose calls are judged by the record's other members. */
const NO_MODEL_BEHIND = /^(not-recorded|database|cache|file|filesystem|clock|random)$/i;

/** The first reason to think that the run made a model call which none of its exchanges shows. */
export function whyCallsMayBeMissing({ manifest, records }: StoredRun): string | undefined {
  if (manifest === undefined) return "it has not closed, so it may make more model calls";
  if (manifest.gaps?.length || records.some(({ record }) => record.emission.gaps.length > 0)) {
    return "it has a gap, so a model call may have no record";
  }
  return records.map(doubtAbout).find(Boolean);
}

function doubtAbout({ node, record }: StoredRecord): string | undefined {
  if (!record.stagewire) return "its writer does not record HTTP calls";
  const { outside_calls = [], not_recorded = [], exchanges = [], recovered } = record.stagewire;
  const outside = outside_calls.find(({ method, telemetry }) => method === "POST" && !telemetry);
  if (outside) return `code outside any stage called ${outside.origin}, which may have been a model call`;
  if (recovered) return "it did not close itself, so its later model calls are unknown";
  if (not_recorded.some(({ side }) => side === "wire")) return `not every HTTP call of ${node} was recorded`;
  if (record.instrument.kind === "model" && exchanges.length === 0 && record.outcome.class === "ok") {
    return `${node} ran a model without an HTTP exchange`;
  }
  const boundary = record.coverage.boundaries.find(
    ({ kind, name }) => (name !== CLOSING_STAGE || isCrossingKind(kind)) && !NO_MODEL_BEHIND.test(kind),
  );
  return (
    boundary &&
    `${boundary.name} crossed a boundary of the kind ${boundary.kind}, behind which it may have called a model`
  );
}
