// Decides what goes into a pack.

import { basename } from "node:path";
import { type ChosenRuns, chooseRuns, openTracer, type SourcesOptions } from "../../catalog/index.js";
import {
  type Directory,
  idOfArchive,
  isLitter,
  mapBounded,
  memoryReader,
  type Reader,
  StoreError,
  unlessOutage,
  walk,
} from "../../files/index.js";
import {
  ANCHORS_FOLDER,
  ARTIFACTS_FOLDER,
  BATCH_FILE,
  type Citation,
  DRAW_RULE,
  drawRuns,
  isDigest,
  isRunName,
  isSeed,
  isSidePath,
  ledgerTime,
  listFile,
  MANIFEST_FILE,
  normalizeDigest,
  OPEN_FILE,
  RECORDS_FOLDER,
  SIGNATURES_FOLDER,
} from "../../format/index.js";
import type { Batch, LedgerEntry } from "../../ledger/index.js";
import {
  CITED_FOLDER,
  type Draw,
  type Filters,
  isStore,
  locateEvidence,
  locateRun,
  openStore,
  type PackMember,
  type PackStatement,
  packFormatOf,
  RUNS_FOLDER,
  type RunHandle,
  readManifest,
  type Store,
  type StoredRun,
  statedHead,
  type Unsearched,
} from "../../read/index.js";
import { codeOf, compareCodePoints, unlessEmpty } from "../../util/index.js";
import { populationAt } from "../../verify/index.js";
import type { FileGroup, PlannedFile } from "../../view/index.js";
import { AuditError } from "../errors.js";
import { readRuns, type UsedDocuments, usedDocuments } from "./documents.js";
import { assertNoQuote } from "./quotes.js";

export interface Selection {
  store: Store;
  batches: Batch[];
  ledger: ReadonlyMap<string, LedgerEntry>;
  draw: Draw | null;
  /** How many runs the draw was from. */
  population?: number;
  runs: PackMember[];
  /** Present if filters chose the runs. */
  unsearched?: Unsearched[];
}

export type MemberState = "included" | "erased" | "missing";

export interface PackPlan extends Pick<UsedDocuments, "documents" | "untraced"> {
  statement: PackStatement;
  runs: (PackMember & { state: MemberState })[];
  /** A path that ends in a slash is an empty folder. */
  files: FileGroup[];
}

export interface DrawOptions {
  /** The auditor's own text. With the ledger's head, it decides which runs are drawn. */
  seed: string;
  /** How many runs to draw. */
  count: number;
  /** The digest of the last batch to draw from. By default, the newest. */
  ledgerHead?: string;
  /** Draws only from the runs that ended at or after this, by the ledger's times. */
  since?: Date;
  /** Draws only from the runs that ended before this. */
  until?: Date;
}

export async function selectByDraw(location: string, options: DrawOptions): Promise<Selection> {
  const { seed, count, ledgerHead } = options;
  if (!isSeed(seed)) {
    throw new AuditError("bad-seed", "The seed must be one line of visible text, with no space at either end.");
  }
  if (!Number.isSafeInteger(count) || count < 1) {
    throw new AuditError("bad-count", "The count must be a whole number, 1 or more.");
  }
  const period = periodOf(options);
  const { store, batches, ledger } = await withItsLedger(await openStore(location));
  const head = ledgerHead == null ? (batches.at(-1)?.digest ?? "") : normalizeDigest(ledgerHead);
  const draw: Draw = { rule: DRAW_RULE, seed, count: String(count), ledger_head: head, ...period };
  const population = populationAt(ledger, draw)?.runs;
  if (population === undefined && batches.length > 0) {
    const message = `No batch of this ledger has the digest ${ledgerHead}. Give the whole head, as \`stagewire seal\` printed it.`;
    throw new AuditError("unknown-ledger-head", message);
  }
  if (!population?.length) {
    const advice = batches.length > 0 && (period.since ?? period.until) ? " in that period. Widen it, or run" : ". Run";
    throw new AuditError(
      "nothing-sealed",
      `${location} has no sealed run to draw${advice} \`stagewire seal\` on it first.`,
    );
  }
  return { store, batches, ledger, draw, population: population.length, runs: drawRuns(population, seed, count) };
}

function periodOf(options: DrawOptions): Pick<Draw, "since" | "until"> {
  const [since, until] = [options.since, options.until].map((time) => {
    if (time === undefined || (time instanceof Date && ledgerTime(time))) return ledgerTime(time);
    throw new AuditError("bad-period", "`since` and `until` must be valid Dates.");
  });
  if (since && until && since >= until) {
    throw new AuditError("bad-period", `The period must start before it ends, but is from ${since} to ${until}.`);
  }
  return { ...(since && { since }), ...(until && { until }) };
}

/** Which of the runs at the given locations to take. */
export interface ChoiceOptions extends SourcesOptions {
  /** The filters of `stagewire ls`. With them, a location may also be a whole store. */
  filters?: Filters;
}

/** Call it before long work, so that the user hears at once of a mistyped location. */
export async function assertSourcesOpen({ sources }: SourcesOptions): Promise<void> {
  if (sources !== undefined) await openStore(sources);
}

/** `checkCount` may throw, to refuse that many runs before they are read. */
export async function selectByChoice(
  locations: readonly string[],
  { filters, sources }: ChoiceOptions,
  checkCount?: (runs: number, isPartial?: boolean) => void,
): Promise<Selection> {
  // A shell expands `runs/*` to the store's own folders too.
  const named = locations.filter((location) => !/^_[a-z]+$/.test(basename(location)));
  // A run may be named twice, by its archive and by the folder beside it.
  if (!filters) checkCount?.(new Set(named.map((path) => idOfArchive(basename(path)) ?? basename(path))).size);
  const { store, ids, unsearched } = filters
    ? await chooseRuns(named, { sources, ...filters }, checkCount && ((runs) => checkCount(runs, true)))
    : await namedRuns(named);
  checkCount?.(ids.length);
  // The ledger first: a run that loses its head later has a tombstone that is seen to be new.
  const withLedger = await withItsLedger(store);
  const runs = await mapBounded(ids, async (id) => ({
    id,
    head: withLedger.ledger.get(id)?.erased?.tombstone.head ?? (await statedHead(store.run(id).files)),
  }));
  return { ...withLedger, draw: null, runs, unsearched };
}

async function locateNamedRun(location: string): Promise<RunHandle> {
  return locateRun(location).catch(async (error: unknown) => {
    const place = codeOf(error) === "no-run" ? await locateEvidence(location).catch(() => undefined) : undefined;
    if (!place || place.only || !(await isStore(place.store.files))) throw error;
    const fix = `Name its runs, as in ${location}/RUN_ID, or choose them with a filter such as --since 30d`;
    throw new StoreError(
      "no-run",
      `${location} is a whole store. ${fix}. \`stagewire sample\` draws runs for an auditor.`,
    );
  });
}

async function namedRuns(
  locations: string[],
): Promise<Pick<ChosenRuns, "store" | "ids"> & Pick<Selection, "unsearched">> {
  const located = await mapBounded(locations, locateNamedRun);
  const store = located[0]?.store;
  if (store === undefined || located.some((run) => run.store.location !== store.location)) {
    throw new AuditError("bad-selection", "Name one or more runs of one store. Each store needs a file of its own.");
  }
  return { store, ids: [...new Set(located.map(({ id }) => id))] };
}

async function withItsLedger(store: Store): Promise<Pick<Selection, "store" | "batches" | "ledger">> {
  return { store, batches: await store.ledger.batches(), ledger: await store.ledger.entries() };
}

export async function planPack(
  selection: Selection,
  options: SourcesOptions & { content?: boolean },
): Promise<PackPlan> {
  const withContent = options.content !== false;
  const { store, batches, ledger, draw, runs: selected } = selection;
  async function stateOf(id: string): Promise<MemberState> {
    if (ledger.get(id)?.erased) return "erased";
    return (await store.run(id).kind()) ? "included" : "missing";
  }
  const runs = await mapBounded(selected, async (run) => ({ ...run, state: await stateOf(run.id) }));
  const included = runs.flatMap(({ id, state }) => (state === "included" ? id : []));
  const tracer = await openTracer(store, options);
  const citations: Citation[] = [];
  async function* notingCitations(): AsyncIterable<[string, StoredRun]> {
    for await (const [id, run] of readRuns(store, included)) {
      for (const citation of citationsIn(run)) citations.push(citation);
      yield [id, run];
    }
  }
  const { ingests, documents, untraced } = await usedDocuments(notingCitations(), tracer);
  async function storeOf(id: string): Promise<Store | undefined> {
    const state = await stateOf(id);
    return state === "included" ? store : state === "missing" ? tracer.storeOf(id) : undefined;
  }
  const cited = await followCitations(citations, included, storeOf);
  for (const ingest of ingests.values())
    if (!included.includes(ingest.id) && !cited.has(ingest.id)) cited.set(ingest.id, ingest);
  if (!withContent) {
    const packed = [...included.map((id) => ({ id, store })), ...cited.values()];
    await mapBounded(packed, (run) => assertNoQuote(run.store.run(run.id)));
  }
  const citedFiles = ({ id, store }: CitedRun): Promise<PlannedFile[]> =>
    excerptOf(store.run(id), CITED_FOLDER, withContent ? ingests.get(id)?.files : undefined);
  const files = [
    ...included.map((id) => () => (withContent ? runFiles : excerptOf)(store.run(id), RUNS_FOLDER)),
    ...Array.from(cited.values(), (run) => () => citedFiles(run)),
    ...batches.map((batch) => () => batchFiles(store.files, batch)),
  ];
  const citedIds = (test: (run: CitedRun) => boolean): string[] | undefined =>
    unlessEmpty([...cited.values()].filter(test).map(({ id }) => id));
  const [ingestIds, elsewhere] = [
    citedIds(({ id }) => ingests.has(id)),
    citedIds((run) => run.store.location !== store.location),
  ];
  const terms = {
    draw,
    ...(!withContent && { content: "left-out" as const }),
    ...(ingestIds && { ingests: ingestIds }),
    ...(elsewhere && { elsewhere }),
  };
  const heads = Array.from(cited.values(), ({ id, head }) => ({ id, head }));
  const statement = { format: packFormatOf(terms), ...terms, runs: selected, cited: heads };
  return { statement, runs, files, documents: withContent ? documents : [], untraced };
}

interface CitedRun extends Citation {
  store: Store;
}

/** The runs that are cited, and those that they cite in turn, by id. None is among the `packed`. */
async function followCitations(
  citations: readonly Citation[],
  packed: readonly string[],
  storeOf: (id: string) => Promise<Store | undefined>,
): Promise<Map<string, CitedRun>> {
  const seen = new Set(packed);
  const cited = new Map<string, CitedRun>();
  const waiting = [...citations];
  for (const { id, head } of waiting) {
    const store = seen.has(id) ? undefined : await storeOf(id);
    seen.add(id);
    if (!store) continue;
    cited.set(id, { id, head, store });
    for await (const [, run] of readRuns(store, [id])) for (const citation of citationsIn(run)) waiting.push(citation);
  }
  return cited;
}

function citationsIn({ records }: StoredRun): Citation[] {
  const citations = records.flatMap(({ record }) => record.stagewire?.cites ?? []);
  return citations.filter((citation) => isRunName(citation?.id) && isDigest(citation.head));
}

/** A run's records and proofs, and of its content only the files in `also`. */
export async function excerptOf(run: RunHandle, folder: string, also?: ReadonlySet<string>): Promise<PlannedFile[]> {
  const paths = await filesBelow(run.files, "");
  const kept = new Set(await recordsAndProofs(run.files, paths));
  return planCopy(
    run,
    paths.filter((path) => kept.has(path) || also?.has(path)),
    `${folder}/${run.id}`,
  );
}

async function runFiles(run: RunHandle, folder: string): Promise<PlannedFile[]> {
  const paths = await filesBelow(run.files, "");
  // Other verifiers look for the folder even where a run has no output.
  if (!paths.some((path) => path.startsWith(`${ARTIFACTS_FOLDER}/`))) {
    paths.push(...(await walk(run.files, ARTIFACTS_FOLDER)).filter((path) => path.endsWith("/")));
  }
  return planCopy(run, paths, `${folder}/${run.id}`);
}

/** Plans to copy these files of a run into the folder `to`. A packed run's proof becomes a file there. */
export async function planCopy(run: RunHandle, paths: string[], to: string): Promise<PlannedFile[]> {
  if (paths.length === 0 && !(await run.kind())) {
    throw new AuditError("unpackable", `The run ${run.id} left the store while it was being read. Try again.`);
  }
  const files = paths.map((from): PlannedFile => ({ path: `${to}/${from}`, reader: run.files, from }));
  const proof = await run.proof();
  if (proof === undefined) return files;
  const reader = memoryReader(new Map([[proof.path, proof.bytes]]));
  const copy = { path: `${to}/${proof.path}`, reader, from: proof.path };
  return [...files, copy].sort((a, b) => compareCodePoints(a.path, b.path));
}

/** An allow-list of files that hold no content, since other implementations keep inputs in folders of their own. */
async function recordsAndProofs(run: Reader, paths: string[]): Promise<string[]> {
  const manifest = await readManifest(run).catch(unlessOutage(undefined));
  const records = new Set(manifest?.chain.map(({ file }) => file));
  const tops = [MANIFEST_FILE, OPEN_FILE, RECORDS_FOLDER, SIGNATURES_FOLDER, ANCHORS_FOLDER];
  return paths.filter((path) => records.has(path) || tops.includes(path.split("/")[0] ?? ""));
}

/** Takes only the list that the statement names: a `seal` that lost a race may have left another in the folder. */
async function batchFiles(store: Directory, { folder, statement }: Batch): Promise<PlannedFile[]> {
  const proofs = (await filesBelow(store, folder)).filter(isSidePath).map((path) => `${folder}/${path}`);
  return [`${folder}/${BATCH_FILE}`, listFile(statement), ...proofs].map((path) => ({
    path,
    reader: store,
    from: path,
  }));
}

async function filesBelow(store: Directory, folder: string): Promise<string[]> {
  return (await store.walk(folder)).flatMap(({ path }) => (isLitter(path) ? [] : path)).sort();
}
