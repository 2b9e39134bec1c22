// One side of a run's gist, and the readers that both sides use.

import { type Entry, isDriverStage } from "../../format/index.js";
import type { StoredRecord, StoredRun } from "../../read/index.js";
import { cachedPerObject, messageOf } from "../../util/index.js";
import { type RecordInRun, readShown } from "./content.js";
import { inQuotes } from "./wording.js";

export interface GistPart {
  value?: unknown;
  /** Why there is no value. */
  absent?: string;
  altered?: boolean;
  /** What else a reader must know, such as that a secret was cut from the value, or that it broke off. */
  caveat?: string;
  stored: StoredRecord;
  /** Where the value was found, such as "the input “question”". */
  what: string;
  /** Nothing marks it as a question or an answer: it is merely the first input or the last result. */
  isGuess?: boolean;
  /** It is the response or the run's output, so the client or the caller was given it. */
  isDelivered?: boolean;
  /** Its exact text is not known, so nothing can be said to differ from it. */
  isInexact?: boolean;
}

/** How many records are searched: from the run's start for the question, and from its end for the answer. */
export const MOST_RECORDS = 30;

export async function readGistPart(place: RecordInRun, entry: Entry, what: string): Promise<GistPart> {
  const { stored } = place;
  const caveat = entry.partial ? "Only a part was recorded." : entry.cuts && "A secret was overwritten with *.";
  return readShown(place, entry).then(
    ({ value, altered }) => ({ value, altered, caveat, isInexact: Boolean(caveat), stored, what }),
    (error) => ({ absent: `It cannot be shown: ${messageOf(error)}`, isInexact: true, stored, what }),
  );
}

/** A value that the record says it does not hold. */
export function absentGistPart(stored: StoredRecord, side: string, name = /^/): GistPart | undefined {
  const { withheld = [], not_recorded = [] } = stored.record.stagewire ?? {};
  const isWanted = (value: { side: string; name: string }): boolean => value.side === side && name.test(value.name);
  const hidden = withheld.find(isWanted);
  const value = hidden ?? not_recorded.find(isWanted);
  const why = hidden ? "The operator withheld it" : "It was not recorded";
  return value && { absent: `${why}: ${value.reason}`, isInexact: true, stored, what: inQuotes(value.name) };
}

export function withCaveat(part: GistPart, caveat: string | false | undefined): GistPart {
  return caveat ? { ...part, caveat: part.caveat ? `${part.caveat} ${caveat}` : caveat } : part;
}

/** The record of the HTTP request that the run served, if it served one. */
export function servedRecordOf({ records }: StoredRun): StoredRecord | undefined {
  return records.find(({ record }) => record.instrument.kind === "http-handler");
}

export function isToolCall({ record: { stage } }: StoredRecord): boolean {
  return stage.name === "tool" || stage.name === "stagewire.mcp";
}

const recordsByNode = cachedPerObject(
  ({ records }: StoredRun) => new Map<string | undefined, StoredRecord>(records.map((stored) => [stored.node, stored])),
);

/** The calls that `stored` was made inside, the innermost first. */
export function ancestorsOf({ run, stored }: RecordInRun): StoredRecord[] {
  // A set's loop visits what is added to it, and ends even if damaged records name each other as parents.
  const line = new Set([stored]);
  for (const { record } of line) line.add(recordsByNode(run).get(record.stagewire?.parent) ?? stored);
  return [...line].slice(1);
}

/** Tools, queries and the calls inside them speak to the model or the application, and never with the user. */
export function isBackstage(place: RecordInRun): boolean {
  return [place.stored, ...ancestorsOf(place)].some(
    (stored) => isToolCall(stored) || isDriverStage(stored.record.stage.name),
  );
}
