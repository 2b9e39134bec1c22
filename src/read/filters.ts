// The one set of filters, for `ls`, `usage`, `erase` and `openRuns`.

import { StoreError } from "../files/index.js";
import type { Outcome, Tags } from "../format/index.js";
import { isPlainObject } from "../util/index.js";
import type { CallRow, RunRows } from "./rows.js";

export const RUN_STATES = ["sealed", "unsealed", "unclosed", "erased", "deleted", "unreadable"] as const;
export type RunState = (typeof RUN_STATES)[number];

/** A run must pass all that are given. */
export interface Filters {
  /** Runs that started at or after this. */
  since?: Date;
  /** Runs that started before this. */
  until?: Date;
  /** Runs that have this stage. `outcome` and `model` then look at its records only. */
  stage?: string;
  /** `error` or `refused`: some record has it. `ok`: every record has. */
  outcome?: Outcome["class"];
  /** Runs that asked this model, or that it answered. */
  model?: string;
  /** Runs that are in this state. */
  state?: RunState;
  /** Runs that have each of these tags, with exactly this value. */
  tags?: Record<string, string>;
  /** Runs that hold this text, in any letter case, in a decoded value or body. */
  grep?: string;
}

/** A run that the filters could neither find nor rule out. */
export interface Unsearched {
  id: string;
  reason: string;
}

/** A missing user id must not turn into a filter that every run passes, or none. */
export function checkFilters({ tags = {}, grep }: Filters): void {
  if (!isPlainObject(tags) || Object.values(tags).some((value) => typeof value !== "string")) {
    throw new StoreError("bad-filter", '`tags` takes an object of strings, such as { user: "u-17" }.');
  }
  if (grep !== undefined && (typeof grep !== "string" || grep.trim() === "")) {
    throw new StoreError("bad-filter", "The text to search for is empty. Give some, or leave the search out.");
  }
}

/** Whether some filter looks inside a run, which one without records cannot pass. */
export function looksInside({ since, until, stage, outcome, model, tags = {}, grep }: Filters): boolean {
  return [since, until, stage, outcome, model, grep, ...Object.values(tags)].some((filter) => filter !== undefined);
}

/** The columns that `passesFilters` reads of a closed run. */
export function filteredColumns({ since, until, stage, outcome, model, tags }: Filters): Columns {
  return {
    run: [...(since || until ? (["started"] as const) : []), ...(tags ? (["tags"] as const) : [])],
    stages: (stage ?? outcome ?? model) === undefined ? [] : ["node", "stage", "outcome"],
    calls: model === undefined ? [] : ["node", "api", "model", "requested_model"],
  };
}

export interface Columns {
  run: (keyof RunRows["run"])[];
  stages: (keyof RunRows["stages"][number])[];
  calls: (keyof CallRow)[];
}

/** Applies every filter except `state` and `grep`. A string is the reason why the rows cannot decide. */
export function passesFilters(rows: RunRows, filters: Filters): boolean | string {
  const { since, until, tags } = filters;
  const started = rows.run.started ?? Number.NaN;
  if ((since && !(started >= since.getTime())) || (until && !(started < until.getTime()))) return false;
  const byTags = tags === undefined || hasTags(rows, tags);
  const byStages = byTags && hasStages(rows, filters);
  return byStages === true ? byTags : byStages;
}

function hasTags({ run }: RunRows, wanted: Tags): boolean | string {
  const isOpen = run.head === null;
  // JSON without escapes holds each value literally, so most runs are ruled out without parsing it.
  for (const name in wanted)
    if (!isOpen && !run.tags.includes(String(wanted[name])) && !run.tags.includes("\\")) return false;
  const tags: Tags = JSON.parse(run.tags);
  const unmet = Object.keys(wanted).filter((name) => tags[name] !== wanted[name]);
  if (unmet.length === 0) return true;
  return (
    isOpen && !unmet.some((name) => Object.hasOwn(tags, name)) && "it has not closed, so its records may lack a tag"
  );
}

function hasStages({ run, stages, calls, damage }: RunRows, { stage, outcome, model }: Filters): boolean | string {
  if ((stage ?? outcome ?? model) === undefined) return true;
  if (outcome === "ok" && (stage ?? model) === undefined && run.head === null) return false;
  function among(chosenCalls: CallRow[]): boolean {
    const nodes = new Set(chosenCalls.map(({ node }) => node));
    const chosen = stages.filter(
      (row) => (stage === undefined || sameName(row.stage, stage)) && (model === undefined || nodes.has(row.node)),
    );
    const has = (row: { outcome: string }): boolean => outcome === undefined || row.outcome === outcome;
    return chosen.some(has) && (outcome !== "ok" || chosen.every(has));
  }
  if (model === undefined) return among([]);
  if (among(calls.filter((call) => usesModel(call, model)))) return true;
  if (damage !== undefined) return `its model calls cannot be read: ${damage}`;
  return (
    among(calls.filter((call) => call.api !== null && call.model === null)) && "a model call does not say its model"
  );
}

export function usesModel(call: CallRow, model: string): boolean {
  return [call.model, call.requested_model].some((name) => name !== null && sameName(name, model));
}

export function sameName(a: string, b: string): boolean {
  return a === b || a.normalize().toLowerCase() === b.normalize().toLowerCase();
}
