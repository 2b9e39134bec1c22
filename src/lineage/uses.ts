// The digests that a run may have retrieved, prompted or cited. It looks at this one run, and knows no other's chunks.
import { type ClaimResult, digestBytes, type Entry, isDriverStage, type Span } from "../format/index.js";
import { bodyEntry, citedIds, type StoredRecord, type StoredRun } from "../read/index.js";
import { toUtf8 } from "../util/index.js";
import { documentLists, type IngestedDocument, type RunTimes, readDocument, timesOf } from "./ingested.js";
import { Prompts } from "./prompts.js";
import { type ModelTraffic, type ReadClaim, RunReading } from "./reading.js";
import { partsOf, stringsOf } from "./strings.js";

export const USES = ["retrieved", "prompted", "cited"] as const;
/** How a run used a chunk. */
export type Use = (typeof USES)[number];

/** A shorter text, such as a heading, turns up by chance. It counts only if it is cited. */
const MIN_CHUNK_LENGTH = 32;

/** All that `resolveSources` needs of a run. It holds no text. */
export interface RunUses extends Pick<RunTimes, "started" | "ended"> {
  id: string;
  /** The ids of the runs that it cites. */
  cites: string[];
  /** By digest. Most are of strings that are no chunk of any document. The uses are in the order of `USES`. */
  digests: Map<string, Use[]>;
  claims: PlacedClaim[];
  /** Why there may be more: a file of the run is missing or altered. */
  damage?: string;
  /** The same for its claims alone. */
  claimsDamage?: string;
}

/** A claim that has a span. */
export interface PlacedClaim {
  node: string;
  /** Its position in that record's list, from 0. */
  index: number;
  result: ClaimResult;
  /** By the digest of each string that the span lies in: the span's byte offsets in that string. */
  within: Map<string, Span>;
}

export async function usesOf(id: string, run: StoredRun): Promise<RunUses> {
  const reading = new RunReading(run);
  const ofClaims = new RunReading(run);
  const tally = new Tally(documentLists(run).length > 0);
  const traffic = new Map<StoredRecord, ModelTraffic>();
  for (const stored of run.records) {
    const own = await reading.modelTraffic(stored);
    for (const request of own.requests.splice(0)) tally.addPrompt(request);
    for (const claim of await ofClaims.claims(stored)) tally.addClaim(claim);
    traffic.set(stored, own);
  }
  for (const list of documentLists(run)) {
    const document = await reading.attempt(() => readDocument(run, list));
    if (document)
      tally.addIngested(document, tally.needsTexts ? await reading.parent(list.stored, document.version) : undefined);
  }
  for (const input of await reading.inputs()) tally.exclude(tally.currentStrings(input), "given");
  // A chain is in order of finishing, so a model's answer is known before any record that passes it on.
  for (const [stored, own] of traffic) await addRecord(tally, reading, stored, own);
  const { started, ended } = timesOf(run);
  const cites = [...new Set(run.records.flatMap(citedIds))];
  return {
    id,
    started,
    ended,
    cites,
    ...tally.finish(),
    damage: ofClaims.damage ?? reading.damage,
    claimsDamage: ofClaims.damage,
  };
}

/** Whether the run sent a prompt to a model. A request for an embedding is no prompt. */
export async function promptsModel(run: StoredRun): Promise<boolean> {
  const reading = new RunReading(run);
  for (const stored of run.records) if ((await reading.modelTraffic(stored)).requests.length > 0) return true;
  return false;
}

async function addRecord(
  tally: Tally,
  reading: RunReading,
  stored: StoredRecord,
  traffic: ModelTraffic,
): Promise<void> {
  const { inputs, outputs } = stored.record;
  const stringsIn = async (entry: Entry): Promise<string[]> => tally.currentStrings(await reading.value(stored, entry));

  const passed: string[][] = [];
  const passedEarlier: string[][] = [];
  for (const entry of inputs) {
    const value = await reading.value(stored, entry);
    const strings = tally.currentStrings(value);
    // A claim's parent is whatever the checker was shown, which is no sign that it was retrieved.
    // Nor is a text retrieved by being written to a database.
    const mayBeRetrieved = entry.role !== "parent" && !isDriverStage(stored.record.stage.name);
    for (const text of strings) tally.add(text, (digest) => mayBeRetrieved && !tally.isExcluded(digest));
    passed.push(strings);
    passedEarlier.push(stringsOf(value).earlier);
  }
  // Where no model's API is recognised, the trust class says what a model wrote.
  const isAnswer = (entry?: Entry): boolean => entry?.trust_class === "model-generated" && traffic.answers.length === 0;
  for (const exchange of traffic.others) {
    const strings = tally.currentStrings(await reading.response(stored, exchange));
    if (isAnswer(exchange.response && bodyEntry(stored.record, exchange.response))) tally.exclude(strings, "answer");
    else for (const text of strings) tally.add(text, () => true);
  }
  tally.exclude(stringsOf(traffic.answers).current, "answer");

  const wasPassed = (text: string): boolean => [...passed, ...passedEarlier].flat().some((each) => each.includes(text));
  for (const entry of outputs) {
    const strings = await stringsIn(entry);
    if (isAnswer(entry)) tally.exclude(strings, "answer");
    // What the run was given counts after all if this stage found it anew.
    const isFound = (digest: string, text: string): boolean =>
      !tally.isExcluded(digest) || (!tally.isExcluded(digest, "answer") && !wasPassed(text));
    for (const text of strings) tally.add(text, isFound);
  }
}

/** Why a string is no retrieval: it came with the run's input or an earlier turn, or a model wrote it. */
type Exclusion = "given" | "answer";

interface Sighting {
  retrieved: boolean;
  prompted: boolean;
  cited: boolean;
  /** Being retrieved is not enough for it to count. */
  needs?: "prompted" | "cited";
}

/** Keeps digests and no texts, apart from the prompts and the claims' parents. Add those first. */
class Tally {
  readonly #prompts = new Prompts();
  readonly #claims: (ReadClaim & PlacedClaim)[] = [];
  readonly #ingested = new Set<string>();
  readonly #excluded = { given: new Set<string>(), answer: new Set<string>() };
  readonly #sightings = new Map<string, Sighting>();

  constructor(private readonly isIngest: boolean) {}

  get needsTexts(): boolean {
    return this.#prompts.size + this.#claims.length > 0;
  }

  addPrompt(request: unknown): void {
    const { current, earlier } = stringsOf(request);
    for (const text of [...current, ...earlier]) this.#prompts.add(text);
  }

  addClaim(claim: ReadClaim): void {
    this.#claims.push({ ...claim, within: new Map() });
  }

  addIngested({ version, chunks }: IngestedDocument, text: Uint8Array | undefined): void {
    this.#ingested.add(version);
    for (const { digest, start, end } of chunks) {
      this.#ingested.add(digest);
      const found = text && this.#sighting(digest, new TextDecoder().decode(text.subarray(start, end)), true);
      if (found?.prompted) found.retrieved = true;
    }
  }

  /** The value's strings, without those of earlier turns, which are excluded from now on. */
  currentStrings(value: unknown): string[] {
    const { current, earlier } = stringsOf(value);
    this.exclude(earlier, "given");
    return current;
  }

  exclude(strings: readonly string[], why: Exclusion): void {
    const note = (digest: string): boolean => {
      this.#excluded[why].add(digest);
      return false;
    };
    for (const text of strings) this.add(text, note);
  }

  isExcluded(digest: string, why?: Exclusion): boolean {
    return why
      ? this.#excluded[why].has(digest)
      : this.isExcluded(digest, "given") || this.isExcluded(digest, "answer");
  }

  /** Adds a string and its parts. `isRetrieval` judges each. */
  add(whole: string, isRetrieval: (digest: string, text: string) => boolean): void {
    const consider = (text: string, isPart: boolean): void => {
      if (text === "" || (isShort(text) && !this.#claims.some(({ parent }) => parent.includes(text)))) return;
      const digest = digestBytes(text);
      // A part of what an ingest read may be a chunk of an earlier version, and reading that is not using it.
      const isIngested = this.#ingested.has(digest) || (isPart && this.isIngest);
      if (isIngested && !this.needsTexts) return;
      const found = this.#sighting(digest, text, isIngested);
      if (isRetrieval(digest, text)) found.retrieved = true;
    };
    consider(whole, false);
    if (!this.isIngest || this.needsTexts) for (const part of partsOf(whole)) consider(part, true);
  }

  #sighting(digest: string, text: string, isIngested: boolean): Sighting {
    const needs = isShort(text) ? "cited" : isIngested ? "prompted" : undefined;
    let found = this.#sightings.get(digest);
    if (found) {
      if (needs === undefined) found.needs = undefined;
      return found;
    }
    found = { retrieved: false, prompted: this.#prompts.contain(text), cited: false, needs };
    for (const claim of this.#claims) {
      const span = spanWithin(text, claim);
      if (span) claim.within.set(digest, span);
      if (span) found.cited = true;
    }
    this.#sightings.set(digest, found);
    return found;
  }

  finish(): Pick<RunUses, "digests" | "claims"> {
    const digests = new Map<string, Use[]>();
    for (const [digest, found] of this.#sightings) {
      found.prompted &&= found.retrieved;
      if (found.cited || found[found.needs ?? "retrieved"])
        digests.set(
          digest,
          USES.filter((use) => found[use]),
        );
    }
    return {
      digests,
      claims: this.#claims.map(({ node, index, result, within }) => ({ node, index, result, within })),
    };
  }
}

function isShort(text: string): boolean {
  return text.length < 2 * MIN_CHUNK_LENGTH && [...text].length < MIN_CHUNK_LENGTH;
}

/** Where a claim's span is in `text`, in bytes, if its parent holds `text` around that span. */
function spanWithin(text: string, { parent, start, end }: ReadClaim): Span | undefined {
  const from = Math.max(0, end - text.length);
  const at = parent.slice(from, start + text.length).indexOf(text);
  if (at < 0 || text === "") return undefined;
  const bytesTo = (index: number): number => toUtf8(parent.slice(from + at, index)).length;
  return { start: bytesTo(start), end: bytesTo(end) };
}
