import { type Reader, unlessOutage, within } from "../files/index.js";
import { CLOSING_STAGE, type Outcome } from "../format/index.js";
import { messageOf } from "../util/index.js";
import { type Filters, looksInside, passesFilters, type RunState } from "./filters.js";
import { grep } from "./grep.js";
import { type RunRows, rowsOf } from "./rows.js";
import { readRun, type StoredRun } from "./run.js";
import { kindOf } from "./store.js";

/** What a run's files say of it. Nothing here is verified. */
export interface ListedRun {
  id: string;
  state: RunState;
  /** In UTC. */
  started: string | null;
  ended: string | null;
  /** The worst among its records. */
  outcome: Outcome["class"] | null;
  records: number;
  stages: string[];
  /** Those that were asked for and those that answered. */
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
  erased?: { head: string | null; reason: string };
}

export interface Judged {
  listed: ListedRun;
  /** Absent for a run that has none that can be read. */
  rows?: RunRows;
  /** Why the filters could neither find it nor rule it out. */
  doubt?: string;
}

/** Reads a run from its files. `undefined` if it is no run, or the filters rule it out. */
export async function judgeCandidate(
  store: Reader,
  candidate: Candidate,
  filters: Filters,
): Promise<Judged | undefined> {
  const { listed, rows, stored } = (await describe(store, candidate)) ?? {};
  if (!listed || (filters.state !== undefined && listed.state !== filters.state)) return undefined;
  if (!rows || !stored) {
    if (!looksInside(filters)) return { listed };
    return listed.state === "unreadable" ? { listed, doubt: String(listed.note) } : undefined;
  }
  const byRows = passesFilters(rows, filters);
  const byText = byRows && (filters.grep === undefined || (await grep(stored, filters.grep)));
  if (byText === false) return undefined;
  return { listed, rows, doubt: [byRows, byText].find((verdict) => typeof verdict === "string") };
}

async function describe(
  store: Reader,
  { id, present, sealed, erased }: Candidate,
): Promise<{ listed: ListedRun; rows?: RunRows; stored?: StoredRun } | undefined> {
  const batch = sealed?.batch ?? null;
  const bare = (state: RunState, note: string | null): { listed: ListedRun } => {
    const nothing = { started: null, ended: null, outcome: null, records: 0, stages: [], models: [] };
    return { listed: { id, state, ...nothing, head: sealed?.head ?? erased?.head ?? null, batch, note, tags: {} } };
  };
  if (erased) return bare("erased", erased.reason);
  const reader = within(store, id);
  const kind = present && (await kindOf(reader));
  if (!kind) return sealed && bare("deleted", "the ledger seals it and has no tombstone for it");
  if (kind === "erased") return bare("unreadable", "it is marked as erased, but the ledger has no tombstone for it");
  try {
    const stored = await readRun(reader);
    if (stored.problems[0] !== undefined) return bare("unreadable", stored.problems[0]);
    const rows = await rowsOf(id, stored, batch);
    const state = stored.manifest ? (sealed ? "sealed" : "unsealed") : "unclosed";
    const note =
      sealed && sealed.head !== rows.run.head ? "its head is not the one that the ledger seals" : rows.damage;
    return { listed: listedRun(rows, state, note ?? null), rows, stored };
  } catch (error) {
    return unlessOutage(bare("unreadable", messageOf((error as Error).cause ?? error)))(error);
  }
}

function listedRun({ run, stages, calls }: RunRows, state: RunState, note: string | null): ListedRun {
  const inUtc = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());
  return {
    id: run.id,
    state,
    started: inUtc(run.started),
    ended: inUtc(run.ended),
    outcome: run.outcome,
    records: run.records,
    stages: [...new Set(stages.map(({ stage }) => stage))].filter((stage) => stage !== CLOSING_STAGE),
    models: [...new Set(calls.flatMap((call) => [call.requested_model ?? [], call.model ?? []].flat()))],
    head: run.head,
    batch: run.batch,
    note,
    tags: JSON.parse(run.tags),
  };
}
