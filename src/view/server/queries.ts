// What the page may ask of the store. Each query opens the store anew, since a `Store` caches what it reads.

import {
  activityOf,
  citedBy,
  listAt,
  listChanges,
  openTracer,
  type SetupChange,
  traceRun,
} from "../../catalog/index.js";
import { diff } from "../../diff/index.js";
import { mapBounded, memoryReader, type Reader, StoreError } from "../../files/index.js";
import { digestHex, isRunName } from "../../format/index.js";
import type { LinkedSource } from "../../lineage/index.js";
import {
  compareRuns,
  type Filters,
  type ListedRun,
  type LocatedRuns,
  locateEvidence,
  type RunHandle,
  readRunAt,
  type Store,
  sameName,
  type Unsearched,
} from "../../read/index.js";
import { messageOf, truncated } from "../../util/index.js";
import type { Verification } from "../model/check.js";
import { dialogueRunOf } from "../model/dialogue.js";
import type { Embedded, ViewerSetup } from "../report/embedded.js";
import { nearestJson } from "../text/json.js";

/** A store, and what the viewer needs of the layers above it. */
export interface Viewed {
  location: string;
  /** The store that holds the ingests, if it is another. */
  sources?: string;
  /** Whether the first run has yet to make the folder. One that was there and is gone is an error. */
  isAwaited(): Promise<boolean>;
  filterFields: ViewerSetup["filters"];
  filtersIn(address: URLSearchParams): Filters;
  /** The files that a report of this one run would hold. */
  embed(run: string): Promise<Embedded>;
  /** Checks the run with the user's policy and trust files. */
  verify(run: string): Promise<Verification>;
}

/** A run in a list. Its texts are cut short, and nothing here is verified. */
export interface RunPreview extends Pick<ListedRun, "id" | "started" | "state" | "outcome" | "tags"> {
  asked?: string;
  answered?: string;
  /** Where nothing marks a question, or an answer. */
  input?: string;
  lastResult?: string;
  notes: string[];
  problems: string[];
}

export interface RunPage {
  runs: RunPreview[];
  hasMore: boolean;
  unsearched: { count: number; first?: Unsearched };
}

export interface UsedDocument {
  version: string;
  ingest: string;
  /** Its start, if it is very long. */
  text: string;
  isCut: boolean;
  /** Whether the run used a chunk that the document had lost by then. */
  isStale: boolean;
}

const PAGE_SIZE = 25;
const MOST_CHANGES = 100;
const MOST_CITING = 100;
const CHARACTERS = { list: 400, conversation: 4000, document: 100_000 };

export const QUERIES = {
  async runs(viewed: Viewed, address: URLSearchParams): Promise<RunPage> {
    const place = await locateEvidence(await storeOf(viewed));
    const isConversation = address.get("view") === "conversation";
    const { listed, unsearched } = await pageOf(place, viewed.filtersIn(address), address, !isConversation);
    const most = isConversation ? CHARACTERS.conversation : CHARACTERS.list;
    return {
      runs: await mapBounded(listed.slice(0, PAGE_SIZE), (run) => previewOf(place.store, run, most)),
      hasMore: listed.length > PAGE_SIZE,
      unsearched: { count: unsearched.length, first: unsearched[0] },
    };
  },

  async evidence(viewed: Viewed, address: URLSearchParams): Promise<Embedded> {
    return viewed.embed((await runIn(viewed, address, "run")).files.location);
  },

  /** What `verify` says of the run where it lies. The page's copy comes without the store's ledger. */
  async verification(viewed: Viewed, address: URLSearchParams): Promise<Verification> {
    return viewed.verify((await runIn(viewed, address, "run")).files.location);
  },

  /** A run's sources as the whole store shows them. The page's copy comes without the later ingests. */
  async sources(viewed: Viewed, address: URLSearchParams): Promise<LinkedSource[]> {
    return (await traceRun(await runIn(viewed, address, "run"), viewed)).sources;
  },

  async citing(viewed: Viewed, address: URLSearchParams) {
    const { runs, unsearched } = await citedBy(await runIn(viewed, address, "run"));
    return { runs: runs.slice(0, MOST_CITING), count: runs.length, unsearched: unsearched.length };
  },

  /** The document `used`, in the version that `run` used. */
  async document(viewed: Viewed, address: URLSearchParams): Promise<UsedDocument | null> {
    const handle = await runIn(viewed, address, "run");
    const tracer = await openTracer(handle.store, viewed);
    const { sources } = await tracer.trace(handle.id, await readRunAt(handle));
    const used = address.get("used") ?? "";
    const [, name = used, version = ""] = /^(.*)@(?:sha256:)?([\da-f]+)$/is.exec(used) ?? [];
    const source =
      sources.find(({ document }) => sameName(document, used)) ??
      sources.find((each) => sameName(each.document, name) && digestHex(each.version).startsWith(version));
    if (!source) return null;
    const text = new TextDecoder().decode(await tracer.text(source));
    const isCut = text.length > CHARACTERS.document;
    const isStale = sources.some(
      ({ document, run, stale }) => stale && document === source.document && run === source.run,
    );
    return { version: source.version, ingest: source.run, text: text.slice(0, CHARACTERS.document), isCut, isStale };
  },

  async comparison(viewed: Viewed, address: URLSearchParams) {
    const [a, b] = [await runIn(viewed, address, "a"), await runIn(viewed, address, "b")];
    return diff(a.files.location, b.files.location);
  },

  async activity(viewed: Viewed, address: URLSearchParams) {
    const filters = viewed.filtersIn(address);
    const store = await storeOf(viewed);
    const { unsearched, ...activity } = await activityOf(store, filters);
    const all: SetupChange[] = await listChanges(store, filters);
    return { ...activity, unsearched: unsearched.length, changes: all.slice(-MOST_CHANGES), changeCount: all.length };
  },
};

export type Queries = typeof QUERIES;

async function storeOf(viewed: Viewed): Promise<string | Reader> {
  return (await viewed.isAwaited()) ? memoryReader(new Map()) : viewed.location;
}

async function runIn({ location }: Viewed, address: URLSearchParams, parameter: string): Promise<RunHandle> {
  const id = address.get(parameter)?.trim();
  if (!isRunName(id)) throw new StoreError("no-run", `${JSON.stringify(id ?? "")} is not the id of a run.`);
  return (await locateEvidence(location)).store.run(id);
}

/** The runs after the one that the address names, so that a page stays put as new runs arrive. */
async function pageOf(
  place: LocatedRuns,
  filters: Filters,
  address: URLSearchParams,
  newestFirst: boolean,
): Promise<{ listed: ListedRun[]; unsearched: Unsearched[] }> {
  const id = address.get("after");
  const last = id === null ? undefined : { id, started: address.get("at") };
  for (let limit = PAGE_SIZE + 1; ; limit *= 4) {
    const unsearched: Unsearched[] = [];
    const all = await listAt(place, { ...filters, limit, newestFirst, onUnsearched: (run) => unsearched.push(run) });
    const listed = all.filter((run) => !last || compareRuns(last, run, newestFirst) < 0);
    if (listed.length > PAGE_SIZE || all.length < limit) return { listed, unsearched };
  }
}

async function previewOf(store: Store, listed: ListedRun, most: number): Promise<RunPreview> {
  const { id, started, state, outcome, tags, note } = listed;
  const facts = { id, started, state, outcome, tags };
  function shortened(value: unknown): string | undefined {
    if (value === undefined || value === null) return undefined;
    return truncated(typeof value === "string" ? value : JSON.stringify(nearestJson(value)), most);
  }
  try {
    const { asked, answered, input, lastResult, notes, problems } = await dialogueRunOf(store, listed);
    return {
      ...facts,
      asked: shortened(asked),
      answered: shortened(answered),
      input: shortened(input),
      lastResult: shortened(lastResult),
      notes: notes.filter(({ about }) => about !== "modelWrote").map(({ about, text }) => `${about}: ${text}`),
      problems: (note === null || state === "erased" ? problems : [note]).slice(0, 1),
    };
  } catch (error) {
    // One malformed run must not hide the others.
    return { ...facts, notes: [], problems: [messageOf(error)] };
  }
}
