// Describes a run for a listing, and judges it by the filters.

import { type Reader, type RunDirectory, unlessOutage } from "../files/index.js";
import {
  CLOSING_STAGE,
  ERASED_FILE,
  isRunName,
  LEDGER_LIMITS,
  type Outcome,
  parseTombstoneProof,
  type Tombstone,
} from "../format/index.js";
import type { Ledger, LedgerEntry } from "../ledger/index.js";
import { codeOf, compareCodePoints, messageOf } from "../util/index.js";
import { allHold, looksInside, passesFilters, type ReadyFilters, type RunState, valuesOf } from "./filters.js";
import { grep } from "./grep.js";
import { hasString } from "./has.js";
import { readJournalFacts } from "./journal.js";
import { type RunRows, rowsOf } from "./rows.js";
import { kindOf, readRun, type StoredRun } from "./run.js";

/** What a run's files say of it. Nothing here is verified. */
export interface ListedRun {
  id: string;
  state: RunState;
  /** In UTC. */
  started: string | null;
  ended: string | null;
  /** The worst among its records. */
  outcome: Outcome["class"] | null;
  /** As `verify --require complete` means it. `null` if its records cannot be read. */
  complete: boolean | null;
  records: number;
  stages: string[];
  /** The models that were requested, and those that answered. */
  models: string[];
  head: string | null;
  /** The batch that seals it. */
  batch: number | null;
  /** Why it was erased, or cannot be read. */
  note: string | null;
  tags: Record<string, string>;
}

/** A run to look at: whether the store has its folder, and what the ledger says of it. */
export interface Candidate {
  id: string;
  present: boolean;
  sealed?: { head: string; batch: number };
  erased?: { head: string | null; reason: string; ingest?: "true" };
}

/** A candidate for each name that may be a run and for each run of the ledger, or for `only` these. */
export function candidatesOf(names: Set<string>, entries: Map<string, LedgerEntry>, only?: string[]): Candidate[] {
  const ids = new Set(only ?? [...names, ...entries.keys()].filter(isRunName).sort(compareCodePoints));
  return Array.from(ids, (id) => {
    const { sealed, erased } = entries.get(id) ?? {};
    return {
      id,
      present: names.has(id),
      sealed: sealed && { head: sealed.head, batch: sealed.batch.number },
      erased: erased?.tombstone,
    };
  });
}

export interface FoundRun extends Pick<Judged, "listed" | "doubt" | "isUnopened"> {
  /** The run passes the filters, or is damaged. A sound run that they could not judge is only reported. */
  isListed: boolean;
}

/** As `judgeCandidate`, but without the rows, which are too large to keep for every run. Gives one run or none. */
export async function findRun(run: ListedFiles, candidate: Candidate, filters: ReadyFilters): Promise<FoundRun[]> {
  const { listed, rows, doubt, isUnopened } = (await judgeCandidate(run, candidate, filters)) ?? {};
  const isListed = !isUnopened && (doubt === undefined || !rows || rows.damage !== undefined);
  return listed ? [{ listed, doubt, isListed, isUnopened }] : [];
}

/** Orders runs by their start. Those without one come last, in both directions. */
export function compareRuns<Time extends string | number>(
  a: { id: string; started: Time | null },
  b: typeof a,
  newestFirst = false,
): number {
  if (a.started === null || b.started === null) {
    return Number(a.started === null) - Number(b.started === null) || compareCodePoints(a.id, b.id);
  }
  const order = a.started === b.started ? compareCodePoints(a.id, b.id) : a.started < b.started ? -1 : 1;
  return newestFirst ? -order : order;
}

interface Judged {
  listed: ListedRun;
  /** Absent if the run's records cannot be read. */
  rows?: RunRows;
  stored?: StoredRun;
  /** Why the filters could neither find it nor rule it out. */
  doubt?: string;
  /** It is encrypted to another identity, which says nothing about the run. */
  isUnopened?: true;
}

/** Reads a run from its files. `undefined` if it is no run, or the filters rule it out. */
export async function judgeCandidate(
  run: ListedFiles,
  candidate: Candidate,
  filters: ReadyFilters,
): Promise<Judged | undefined> {
  let judged: Judged | undefined;
  try {
    judged = await judgeFiles(run.files, candidate, filters);
  } catch (error) {
    if (!filters.onUnopened || codeOf(error) !== "no-identity") throw error;
    filters.onUnopened(candidate.id);
    return { listed: bareRun(candidate, "unreadable", null), doubt: messageOf(error), isUnopened: true };
  }
  if (!judged || candidate.erased || (judged.rows && (judged.doubt ?? judged.rows.damage) === undefined)) return judged;
  // A run that is erased or pushed away while it is read looks damaged.
  const { files, store } = run.store.reopen().run(candidate.id);
  const erased = await confirmedTombstone(candidate.id, files, store.ledger);
  return erased || !(await kindOf(files)) ? judgeFiles(files, { ...candidate, erased }, filters) : judged;
}

/** The part of a `RunHandle` that a listing needs. */
interface ListedFiles {
  files: RunDirectory;
  store: { ledger: Ledger; reopen(): { run(id: string): ListedFiles } };
}

async function confirmedTombstone(id: string, run: Reader, ledger: Ledger): Promise<Tombstone | undefined> {
  try {
    const { batch, leaf } = parseTombstoneProof(await run.read(ERASED_FILE, LEDGER_LIMITS.smallBytes));
    await ledger.confirm(batch);
    return leaf.erased === id ? leaf : undefined;
  } catch (error) {
    return unlessOutage(undefined)(error);
  }
}

async function judgeFiles(
  reader: RunDirectory,
  candidate: Candidate,
  filters: ReadyFilters,
): Promise<Judged | undefined> {
  const { listed, rows, stored } = (await describe(reader, candidate)) ?? {};
  if (!listed || valuesOf(filters.state).some((state) => state !== listed.state)) return undefined;
  if (!rows || !stored) {
    if (!looksInside(filters)) return { listed };
    return listed.state === "unreadable" ? { listed, doubt: String(listed.note) } : undefined;
  }
  const byRows = passesFilters(rows, filters);
  const verdicts = [byRows];
  for (const text of valuesOf(filters.grep)) if (!verdicts.includes(false)) verdicts.push(await grep(stored, text));
  for (const text of valuesOf(filters.has)) if (!verdicts.includes(false)) verdicts.push(await hasString(stored, text));
  if (filters.used !== undefined && !verdicts.includes(false)) {
    verdicts.push((await filters.judgeUses?.(candidate.id, stored)) ?? "its store's ingests were not looked at");
  }
  const verdict = allHold(verdicts);
  return verdict === false ? undefined : { listed, rows, stored, doubt: verdict === true ? undefined : verdict };
}

async function describe(
  reader: RunDirectory,
  candidate: Candidate,
): Promise<{ listed: ListedRun; rows?: RunRows; stored?: StoredRun } | undefined> {
  const { id, present, sealed, erased } = candidate;
  const bare = (state: RunState, note: string | null): Judged => ({ listed: bareRun(candidate, state, note) });
  if (erased) return bare("erased", erased.reason);
  const kind = present && (await kindOf(reader));
  // A run that was killed before its first record may be no more than its journal.
  const journal = present && (!kind || kind === "unclosed") ? await readJournalFacts(reader) : undefined;
  if (!kind && !journal) return sealed && bare("deleted", "the ledger seals it and has no tombstone for it");
  if (kind === "erased") return bare("unreadable", "it is marked as erased, but the ledger has no tombstone for it");
  try {
    const stored = await readRun(reader);
    if (stored.problems[0] !== undefined) return bare("unreadable", stored.problems[0]);
    const rows = await rowsOf(id, stored, sealed?.batch ?? null, journal);
    const state = stored.manifest ? (sealed ? "sealed" : "unsealed") : "unclosed";
    const note =
      sealed && sealed.head !== rows.run.head ? "its head is not the one that the ledger seals" : rows.damage;
    return { listed: listedRun(rows, state, note ?? null), rows, stored };
  } catch (error) {
    return unlessOutage(bare("unreadable", messageOf((error as Error).cause ?? error)))(error);
  }
}

/** What the ledger alone says of a run. */
function bareRun({ id, sealed, erased }: Candidate, state: RunState, note: string | null): ListedRun {
  const nothing = { started: null, ended: null, outcome: null, complete: null, records: 0, stages: [], models: [] };
  const head = sealed?.head ?? erased?.head ?? null;
  return { id, state, ...nothing, head, batch: sealed?.batch ?? null, note, tags: {} };
}

function listedRun({ run, stages, calls }: RunRows, state: RunState, note: string | null): ListedRun {
  const inUtc = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());
  return {
    id: run.id,
    state,
    started: inUtc(run.started),
    ended: inUtc(run.ended),
    outcome: run.outcome,
    complete: run.complete,
    records: run.records,
    stages: [...new Set(stages.map(({ stage }) => stage))].filter((stage) => stage !== CLOSING_STAGE),
    models: [...new Set(calls.flatMap((call) => [call.requested_model ?? [], call.model ?? []].flat()))],
    head: run.head,
    batch: run.batch,
    note,
    tags: JSON.parse(run.tags),
  };
}
