import { openTracer, type SourcesOptions } from "../catalog/index.js";
import {
  isMissing,
  locate,
  mapBounded,
  memoryReader,
  type Reader,
  walk,
  withoutLitter,
  ZipError,
} from "../files/index.js";
import { ERASED_FILE, LEDGER_FOLDER } from "../format/index.js";
import { isErasing, isErasingNotice } from "../ledger/index.js";
import {
  isPack,
  kindOf,
  openFolder,
  openStore,
  REPORT_FILE,
  type RunHandle,
  Store,
  type Unsearched,
} from "../read/index.js";
import { messageOf, toUtf8 } from "../util/index.js";
import { type Embedded, Embedding, type FileGroup, type PlannedFile, readEach, reportHtml } from "../view/index.js";
import { AuditError } from "./errors.js";
import { assertWritable, type OutputOptions, writeWhole } from "./output.js";
import { readRuns, usedDocuments } from "./pack/documents.js";
import { assertSourcesOpen, type ChoiceOptions, excerptOf, planCopy, planPack, selectByChoice } from "./pack/plan.js";

/** Counted before any run is opened, so that a refusal is quick. */
const MOST_RUNS = 10_000;

/** Where a page is written, which runs it holds, and where their ingests are. */
export interface ReportOptions extends OutputOptions, ChoiceOptions {}

/** The page that was written, its size, and the files that were left out of it. */
export interface ReportResult {
  out: string;
  bytes: number;
  /** The artifacts that did not fit. The page shows their checks as NOT RUN. */
  leftOut: string[];
  /** With `filters`: the runs that they could neither find nor rule out. These are not in the page. */
  unsearched?: Unsearched[];
}

/**
 * Writes one HTML page that verifies and shows `paths`: some runs of one store, or a whole store, pack or zip.
 * With none, the page is a checker for what is dropped on it.
 */
export async function writeReport(paths: readonly string[], options: ReportOptions): Promise<ReportResult> {
  assertWritable(options);
  await assertSourcesOpen(options);
  const { evidence, unsearched } = paths.length > 0 || options.filters ? await embedSettled(paths, options) : {};
  const html = toUtf8(await reportHtml(evidence));
  return writeWhole(options, async (file) => {
    await file.writeFile(html);
    const embedded = evidence?.files.concat(evidence.sources ?? []) ?? [];
    const leftOut = embedded.flatMap(([path, content]) => (content === null ? path : []));
    return {
      out: options.out,
      bytes: html.length,
      leftOut: leftOut.filter((path) => path !== REPORT_FILE),
      ...(unsearched && { unsearched }),
    };
  });
}

/** The files that a page of this one run holds. */
export async function embedRun(location: string, options: SourcesOptions): Promise<Embedded> {
  const { files, runs } = await chosenRuns([location], options, erasedIn);
  return { ...(await embedFiles(files, {})), runs };
}

interface ReportContent extends Pick<ReportResult, "unsearched"> {
  evidence: Embedded;
}

/** Starts again if a run is erased while the store is read, since the page would show it as damaged. */
async function embedSettled(paths: readonly string[], options: ReportOptions): Promise<ReportContent> {
  for (;;) {
    let isStale = async (): Promise<boolean> => false;
    const watch: Watch = async (store) => {
      const known = await erasedIn(store);
      isStale = async () => (await erasedIn(store.reopen())).size > known.size;
      return known;
    };
    const [attempt] = await Promise.allSettled([embed(paths, options, watch)]);
    if (await isStale()) continue;
    if (attempt.status === "rejected") throw attempt.reason;
    return attempt.value;
  }
}

/** Notes the store that is about to be read, and gives the runs that are erased so far. */
type Watch = (store: Store) => Promise<Set<string>>;

async function erasedIn(store: Store): Promise<Set<string>> {
  return new Set([...(await store.ledger.scan()).entries].flatMap(([id, { erased }]) => (erased ? id : [])));
}

async function embed(paths: readonly string[], options: ReportOptions, watch: Watch): Promise<ReportContent> {
  const [only = "", ...others] = paths;
  const whole = others.length === 0 && !options.filters ? await wholeOf(only, watch) : undefined;
  if (whole === undefined) {
    const { files, runs, unsearched } = await chosenRuns(paths, options, watch);
    return { evidence: { ...(await embedFiles(files, options)), runs }, unsearched };
  }
  const evidence = await embedFiles(whole, options);
  if (options.sources === undefined) return { evidence };
  const ingests = await embedFiles(await ingestsElsewhere(await openStore(only), options), options);
  return { evidence: { ...evidence, sources: ingests.files } };
}

async function embedFiles(
  files: readonly FileGroup[],
  { onProgress }: Pick<ReportOptions, "onProgress">,
): Promise<Embedded> {
  const embedding = new Embedding();
  for await (const { path, bytes } of readEach(files, onProgress)) {
    embedding.add(path, bytes);
    if (embedding.result() === undefined) break;
  }
  const evidence = embedding.result();
  if (evidence) return evidence;
  throw new AuditError(
    "report-too-large",
    "These records are too many for one page. Name fewer runs, or take a sample.",
  );
}

function assertFewEnough(runs: number, isPartial = false): void {
  if (runs <= MOST_RUNS) return;
  const problem = `${runs} runs${isPartial ? " or more" : ""} are too many for one page, which holds at most ${MOST_RUNS}`;
  throw new AuditError("report-too-large", `${problem}. Name fewer runs, or take a sample.`);
}

interface Files extends Pick<ReportResult, "unsearched"> {
  files: FileGroup[];
  runs: string[];
}

/** The runs and the records that they cite, laid out as in their store. The ledger stays out: it names every run. */
async function chosenRuns(paths: readonly string[], options: ChoiceOptions, watch: Watch): Promise<Files> {
  const selection = await selectByChoice(paths, options, assertFewEnough);
  const erased = await watch(selection.store);
  const { files } = await planPack({ ...selection, batches: [], ledger: new Map() }, options);
  const runs = selection.runs.map(({ id }) => id);
  const planned = files.map(withoutTopFolder);
  // Without its mark, an erased run would look deleted.
  for (const id of runs.filter((id) => erased.has(id))) {
    const mark = (await selection.store.ledger.proveErasure(id)) as Uint8Array;
    const reader = memoryReader(new Map([[ERASED_FILE, mark]]));
    planned.push(async () => [{ path: `${id}/${ERASED_FILE}`, reader, from: ERASED_FILE }]);
  }
  return { files: planned, runs, unsearched: selection.unsearched };
}

/** The records of the ingests in `options.sources` that the store's runs used, and the documents that they used. */
async function ingestsElsewhere(store: Store, options: SourcesOptions): Promise<FileGroup[]> {
  const { ingests } = await usedDocuments(readRuns(store, await store.ids()), await openTracer(store, options));
  return [...ingests.values()]
    .filter((ingest) => ingest.store.location !== store.location)
    .map(({ id, store: holder, files }) => withoutTopFolder(() => excerptOf(holder.run(id), "sources", files)));
}

function withoutTopFolder(list: FileGroup): FileGroup {
  return async () => (await list()).map((file) => ({ ...file, path: file.path.slice(file.path.indexOf("/") + 1) }));
}

/** The files of a pack or a store. `undefined` for anything else, which should then be a run. */
async function wholeOf(source: string, watch: Watch): Promise<FileGroup[] | undefined> {
  const found = await locate(source).catch((cause: unknown) => {
    if (!isMissing(cause) && !(cause instanceof ZipError)) throw cause;
    const problem = isMissing(cause)
      ? `There is nothing at ${source}`
      : `${source} cannot be shown: ${messageOf(cause)}`;
    throw new AuditError("bad-selection", `${problem}. Give a run's folder, a store or a whole zip.`, { cause });
  });
  if ("file" in found) {
    throw new AuditError(
      "bad-selection",
      `${source} cannot be shown: it is not a zip. Give a run's folder, a store or a whole zip.`,
    );
  }
  const { files: folder } = await openFolder(found);
  if (await isPack(folder)) return [() => filesIn(folder, "")];
  if (await kindOf(folder)) return undefined;
  // Only the runs and the ledger: whatever else lies in the folder is nobody's evidence.
  const store = new Store(folder);
  const erased = await watch(store);
  const ids = await store.ids();
  assertFewEnough(ids.filter((id) => !erased.has(id)).length);
  // What an eraser is about to remove is neither a fault of the store nor to be handed out.
  const doomed = (await isErasing(folder)) ? erased : new Set<string>();
  const ledger = (await filesIn(folder, LEDGER_FOLDER)).filter(({ path }) => !isErasingNotice(path));
  const kinds = await mapBounded(ids, async (id) => !doomed.has(id) && store.run(id).kind());
  const runFiles = async (run: RunHandle): Promise<PlannedFile[]> =>
    planCopy(run, await walk(withoutLitter(run.files)), run.id);
  const runs = ids.filter((_, at) => kinds[at]).map((id) => () => runFiles(store.run(id)));
  return ledger.length + runs.length > 0 ? [async () => ledger, ...runs] : undefined;
}

async function filesIn(reader: Reader, folder: string): Promise<PlannedFile[]> {
  return (await walk(withoutLitter(reader), folder)).map((path) => ({ path, reader, from: path }));
}
