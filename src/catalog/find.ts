// Finds runs. The catalog only narrows down which runs to open: every result comes from the run's own files.

import { mapBounded, type OnProgress, type Reader, StoreError } from "../files/index.js";
import {
  type Candidate,
  checkFilters,
  compareRuns,
  type Filters,
  type FoundRun,
  filteredColumns,
  findRun,
  type ListedRun,
  type LocatedRuns,
  locateEvidence,
  looksInside,
  passesFilters,
  type Run,
  RunError,
  readsContent,
  runAt,
  type Unsearched,
} from "../read/index.js";
import { compareCodePoints, groupBy } from "../util/index.js";
import { asksForDamage, type CatalogSnapshot, type SearchedRuns, withSnapshot } from "./snapshot.js";
import { UsedFilter } from "./used.js";

/** Which runs to list, and in what order. A run must pass every filter. */
export interface ListOptions extends Filters {
  /** Lists at most this many runs, from the start of the list. */
  limit?: number;
  /** Begins with the newest run. By default the oldest comes first. */
  newestFirst?: boolean;
  /** Called for each run that the filters could neither find nor rule out, as when its data was withheld. */
  onUnsearched?: (run: Unsearched) => void;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** A store's runs, oldest first. A damaged run passes every filter but `state`, since none can rule it out. */
export async function listRuns(location: string | Blob | Reader, options: ListOptions = {}): Promise<ListedRun[]> {
  return listAt(await locateEvidence(location), options);
}

/**
 * The runs of a store, a pack or a zip that pass the filters of `stagewire ls`, oldest first. Erased runs are left out.
 * A damaged run cannot be ruled out, so it throws, after all the others; a `state` leaves it out.
 */
export async function* openRuns(
  store: string | Blob | Reader,
  filters: ListOptions = {},
): AsyncGenerator<Run, void, undefined> {
  const place = await locateEvidence(store);
  const runs = (await listAt(place, filters)).filter(({ state }) => state !== "erased");
  const isDamaged = ({ state }: ListedRun): boolean => state === "unreadable" || state === "deleted";
  for (const { id } of runs.filter((run) => !isDamaged(run))) yield await runAt(place.store.run(id));
  const damaged = runs.find(isDamaged);
  if (damaged) {
    throw new RunError(
      "unreadable-run",
      `The run ${damaged.id} cannot be read: ${damaged.note}. \`stagewire verify\` says more.`,
    );
  }
}

/** As `listRuns`, for runs that are already located. */
export async function listAt(place: LocatedRuns, options: ListOptions): Promise<ListedRun[]> {
  const { limit } = options;
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0)) {
    throw new StoreError("bad-filter", "The limit must be a whole number above 0.");
  }
  const found = await findRuns(place, options);
  for (const run of splitByDoubt(found).doubted) options.onUnsearched?.(run);
  return found.filter(({ isListed }) => isListed).map(({ listed }) => listed);
}

/** Separates the runs that are known to pass the filters from those that could be neither found nor ruled out. */
export function splitByDoubt(found: readonly FoundRun[]): { certain: ListedRun[]; doubted: Unsearched[] } {
  return {
    certain: found.flatMap(({ listed, doubt }) => (doubt === undefined ? listed : [])),
    doubted: found.flatMap(({ listed, doubt }) => (doubt === undefined ? [] : { id: listed.id, reason: doubt })),
  };
}

/** As `store.runs`, but with an order and a limit, and using the catalog where that saves opening runs. */
export async function findRuns(place: SearchedRuns, options: ListOptions): Promise<FoundRun[]> {
  checkFilters(options);
  const mayHelp = looksInside(options) || options.limit !== undefined || options.state !== undefined;
  if (mayHelp && !asksForDamage(options)) {
    const { found, used } = await withSnapshot(place, async (snapshot) => {
      const used = await UsedFilter.of(snapshot, options);
      return { used, found: await findIn(snapshot, options, used, place.checkCount) };
    });
    for (const run of used?.unsearchedBeside(found.map(({ listed }) => listed.id)) ?? []) options.onUnsearched?.(run);
    // Only the whole ledger says which batch had sealed an erased run.
    if (!found.some(({ listed }) => listed.state === "erased")) return found;
  }
  return inOrder(await place.store.runs(options, place.only, options.onProgress), options);
}

async function findIn(
  snapshot: CatalogSnapshot,
  options: ListOptions,
  used: UsedFilter | undefined,
  checkCount: SearchedRuns["checkCount"],
): Promise<FoundRun[]> {
  const { limit = Infinity, onProgress } = options;
  const filters = { ...options, judgeUses: used?.judge };
  let passed = 0;
  async function read(run: Candidate): Promise<FoundRun[]> {
    const judged = await findRun(snapshot.store.run(run.id), run, filters);
    if (judged.some(({ doubt }) => doubt === undefined)) checkCount?.(++passed);
    return judged;
  }
  let days: AsyncIterable<Shortlist> | Shortlist[] = shortlists(snapshot, options, used);
  if (checkCount && !readsContent(options) && !used) {
    const all: Shortlist[] = [];
    let certain = 0;
    for await (const day of days) {
      certain += day.certain;
      checkCount(certain);
      all.push(day);
    }
    days = all;
  }
  const found: FoundRun[][][] = [];
  let wanted = limit;
  for await (const { candidates } of days) {
    while (wanted > 0 && candidates.length > 0) {
      const more = await mapBounded(candidates.splice(0, wanted), read, onProgress);
      wanted -= more.flat().filter(({ listed, isListed }) => isListed && listed.started !== null).length;
      found.push(more);
    }
    if (wanted <= 0) break;
  }
  found.push(await mapBounded(await snapshot.rest(), read, onProgress));
  return inOrder(found.flat(2), options);
}

/** Sorts the runs, and cuts the list after the last one that the limit allows. */
function inOrder(found: FoundRun[], { limit = Infinity, newestFirst }: ListOptions): FoundRun[] {
  const all = found.sort((a, b) => compareRuns(a.listed, b.listed, newestFirst));
  const last = all.filter(({ isListed }) => isListed)[limit - 1];
  const end = last ? all.indexOf(last) : Infinity;
  // The time of an unopened run is not known, so it may belong before the cut.
  return all.filter(({ isUnopened }, at) => at <= end || isUnopened);
}

interface Shortlist {
  candidates: Candidate[];
  /** How many of them pass all the filters that rows can answer. */
  certain: number;
}

/** Yields, day by day and in list order, the catalogued runs that may pass the filters. */
async function* shortlists(
  snapshot: CatalogSnapshot,
  options: ListOptions,
  used?: UsedFilter,
): AsyncGenerator<Shortlist> {
  const { newestFirst = false } = options;
  const days = [...groupBy(snapshot.partsFor(options), ({ day }) => day)].sort(([a], [b]) => compareCodePoints(a, b));
  for (const [, parts] of newestFirst ? days.reverse() : days) {
    const ofDay: (Candidate & { started: number })[][] = [];
    let certain = 0;
    for (const part of parts) {
      const { reader, gone } = await snapshot.open(part);
      const mayHaveUsed = await used?.shortlist(reader);
      const chosen: number[] = [];
      (await reader.runs(filteredColumns(options))).forEach((rows, position) => {
        if (mayHaveUsed?.(position) === false || gone.has(position)) return;
        const verdict = passesFilters(rows, options);
        if (verdict !== false) chosen.push(position);
        if (verdict === true) certain++;
      });
      ofDay.push(await reader.sealedAt(chosen));
    }
    yield { candidates: ofDay.flat().sort((a, b) => compareRuns(a, b, newestFirst)), certain };
  }
}
