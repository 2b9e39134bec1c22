// The one set of filters, for `openRuns` and every command that chooses runs.

import { type Reader, StoreError } from "../files/index.js";
import {
  isPortableName,
  isTraceId,
  mayBeCutFrom,
  type Outcome,
  shortTagValue,
  traceIdOfHeader,
} from "../format/index.js";
import { isPlainObject } from "../util/index.js";
import type { CallRow, RunRows } from "./rows.js";
import type { StoredRun } from "./run.js";

export const RUN_STATES = ["sealed", "unsealed", "unclosed", "erased", "deleted", "unreadable"] as const;
export type RunState = (typeof RUN_STATES)[number];

/** One value, or several that must all hold. */
type Each<Value> = Value | readonly Value[];

export function valuesOf<Value extends string>(filter: Each<Value> | undefined): readonly Value[] {
  return filter === undefined ? [] : typeof filter === "string" ? [filter] : filter;
}

/** A run must pass all that are given. A filter that is a list must hold for each of its values. */
export interface Filters {
  /** Runs that started at or after this. */
  since?: Date;
  /** Runs that started before this. */
  until?: Date;
  /** Runs that have this stage. `outcome` and `model` then look at its records only. */
  stage?: Each<string>;
  /** `error` or `refused`: some record has it. `ok`: every record has. */
  outcome?: Each<Outcome["class"]>;
  /** Runs that asked this model, or that it answered. */
  model?: Each<string>;
  /** Runs that are in this state. */
  state?: Each<RunState>;
  /** Runs in which each of these tags has exactly this value, or had it before it was replaced. */
  tags?: Record<string, Each<string>>;
  /** Runs that hold this text, in any letter case, in a decoded value or body. */
  grep?: Each<string>;
  /** Runs in which some string of a value, a row or a JSON body is exactly this, such as an order's id. */
  has?: Each<string>;
  /** Runs that cite the run with this id: its jobs, its continuations, and those that named it in `from()`. */
  cites?: Each<string>;
  /** Runs of this trace: its id of 32 hex digits, or a whole `traceparent`. */
  trace?: Each<string>;
  /** Runs that used a chunk of this document: its name, or `NAME@VERSION` with the version's digest or its start. */
  used?: Each<string>;
  /** With `used`: how they used it. */
  as?: Each<"retrieved" | "prompted" | "cited">;
  /** With `used`: the store that holds the ingests, if it is not the runs' own. */
  sources?: string | Blob | Reader;
  /** Called if a filter looks like a mistake, as when no ingest has the document. */
  onWarning?: (message: string) => void;
  /** With this, an encrypted run that the identity does not open is no error. It is left out, and counts as unsearched. */
  onUnopened?: (id: string) => void;
}

/** `used` needs the store's ingests, so catalog/ turns it into a test of one run. A string is a doubt. */
export interface ReadyFilters extends Filters {
  judgeUses?: (id: string, run: StoredRun) => Promise<boolean | string>;
}

/** A run that the filters could neither find nor rule out. */
export interface Unsearched {
  id: string;
  reason: string;
}

/** A missing user id must not turn into a filter that every run passes, or none. */
export function checkFilters(filters: Filters): void {
  const { tags = {}, grep, has, cites, trace, stage, model, outcome, state, used, as } = filters;
  const isText = (filter: unknown): boolean =>
    Array.isArray(filter)
      ? filter.length > 0 && filter.every((value) => typeof value === "string")
      : typeof filter === "string";
  if (!isPlainObject(tags) || Object.values(tags).some((value) => !isText(value))) {
    throw new StoreError("bad-filter", '`tags` takes an object of strings, such as { user: "u-17" }.');
  }
  function check(filter: Each<string> | undefined, isValid: (text: string) => unknown, message: string): void {
    if (filter === undefined || (isText(filter) && valuesOf(filter).every(isValid))) return;
    throw new StoreError("bad-filter", message);
  }
  for (const search of [grep, has]) {
    check(search, (text) => text.trim(), "The text to search for is empty. Give some, or leave the search out.");
  }
  check(cites, isPortableName, "`cites` takes a run's id, as `stagewire ls` prints it.");
  check(trace, traceIdIn, "`trace` takes a trace's id of 32 hex digits, or a whole traceparent header.");
  if (used === undefined ? as !== undefined : !isText(used) || valuesOf(used).includes("")) {
    throw new StoreError("bad-filter", "Name the document that the runs used, as in --used refunds.md --as cited.");
  }
  if ([stage, model, outcome, state].some((filter) => filter !== undefined && !isText(filter))) {
    throw new StoreError(
      "bad-filter",
      "`stage`, `model`, `outcome` and `state` each take a string, or a list of one or more.",
    );
  }
}

/** Tracers show an id in either letter case, and some with a UUID's dashes. */
function traceIdIn(given: string): string | undefined {
  const text = given.trim().toLowerCase();
  return traceIdOfHeader(text) ?? [text.replaceAll("-", "")].find(isTraceId);
}

/** Whether some filter needs a run's values and bodies, which its rows do not hold. */
export function readsContent({ grep, has }: Filters): boolean {
  return (grep ?? has) !== undefined;
}

/** Whether some filter looks inside a run, which one without records cannot pass. */
export function looksInside(filters: Filters): boolean {
  const { since, until, stage, outcome, model, tags = {}, grep, has, cites, trace, used } = filters;
  return [since, until, stage, outcome, model, grep, has, cites, trace, used, ...Object.values(tags)].some(
    (filter) => filter !== undefined,
  );
}

/** The columns that `passesFilters` reads of a closed run. */
export function filteredColumns({ since, until, stage, outcome, model, tags, cites, trace }: Filters): Columns {
  return {
    run: [
      ...(since || until ? (["started"] as const) : []),
      ...(tags ? (["tags", "replaced_tags"] as const) : []),
      ...(cites ? (["cites"] as const) : []),
      ...(trace ? (["traces"] as const) : []),
    ],
    stages: (stage ?? outcome ?? model) === undefined ? [] : ["node", "stage", "outcome"],
    calls: model === undefined ? [] : ["node", "api", "model", "requested_model"],
  };
}

export interface Columns {
  run: (keyof RunRows["run"])[];
  stages: (keyof RunRows["stages"][number])[];
  calls: (keyof CallRow)[];
}

/** Applies every filter except `state`, `grep`, `has` and `used`. A string is the reason why the rows cannot decide. */
export function passesFilters(rows: RunRows, filters: Filters): boolean | string {
  const { since, until, tags } = filters;
  const started = rows.run.started ?? Number.NaN;
  if ((since && !(started >= since.getTime())) || (until && !(started < until.getTime()))) return false;
  const byTags = tags === undefined || hasTags(rows, tags);
  return byTags && allHold([hasAllStages(rows, filters), byTags, hasLinks(rows, filters)]);
}

function hasLinks({ run }: RunRows, { cites, trace }: Filters): boolean | string {
  if ((cites ?? trace) === undefined) return true;
  function holds(column: string, id: string): boolean | string {
    if (column.includes(`"${id}"`)) return true;
    if (column.includes("*") && JSON.parse(column).some((stored: string) => mayBeCutFrom(stored, id))) {
      return "a secret or withheld data was cut from the id of a run that it cites";
    }
    return run.head === null && "it has not closed";
  }
  return allHold([
    ...valuesOf(cites).map((id) => holds(run.cites, id)),
    ...valuesOf(trace).map((id) => holds(run.traces, String(traceIdIn(id)))),
  ]);
}

/** False if one verdict is, or else the first doubt. */
export function allHold(verdicts: (boolean | string)[]): boolean | string {
  return !verdicts.includes(false) && (verdicts.find((verdict) => verdict !== true) ?? true);
}

function hasTags(rows: RunRows, wanted: NonNullable<Filters["tags"]>): boolean | string {
  let verdict: boolean | string = true;
  for (const name in wanted) {
    for (const value of valuesOf(wanted[name])) {
      const has = hasTag(rows, name, shortTagValue(value));
      if (has === false) return false;
      if (verdict === true) verdict = has;
    }
  }
  return verdict;
}

function hasTag({ run, mayLackTags }: RunRows, name: string, value: string): boolean | string {
  const isOpen = run.head === null;
  // JSON without escapes or cuts holds each value literally, so most runs are ruled out without parsing it.
  if (!isOpen && !run.replaced_tags && !run.tags.includes(value) && !/[\\*]/.test(run.tags)) return false;
  const tags: [string, string][] = [...Object.entries(JSON.parse(run.tags)), ...JSON.parse(run.replaced_tags ?? "[]")];
  if (tags.some((tag) => tag[0] === name && tag[1] === value)) return true;
  if (tags.some((tag) => mayBeCutFrom(tag[0], name) && mayBeCutFrom(tag[1], value))) {
    return `a secret or withheld data was cut from its tag ${name}`;
  }
  const mayCome = mayLackTags || !tags.some((tag) => tag[0] === name);
  return isOpen && mayCome && "it has not closed, so its records may lack a tag";
}

function hasAllStages(rows: RunRows, { stage, outcome, model }: Filters): boolean | string {
  if ((stage ?? outcome ?? model) === undefined) return true;
  const orAny = <Value extends string>(filter?: Each<Value>): readonly (Value | undefined)[] =>
    filter === undefined ? [undefined] : valuesOf(filter);
  return allHold(
    orAny(stage).flatMap((stage) =>
      orAny(outcome).flatMap((outcome) => orAny(model).map((model) => hasStages(rows, stage, outcome, model))),
    ),
  );
}

function hasStages(
  { run, stages, calls, damage }: RunRows,
  stage?: string,
  outcome?: string,
  model?: string,
): boolean | string {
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

export function usesModel(call: CallRow, model: Each<string>): boolean {
  return [call.model, call.requested_model].some((name) => name !== null && sameName(name, model));
}

/** With a list, whether `a` is one of its names. */
export function sameName(a: string, b: Each<string>): boolean {
  if (typeof b !== "string") return b.some((name) => sameName(a, name));
  return a === b || a.normalize().toLowerCase() === b.normalize().toLowerCase();
}
