// Takes a search through all that a run holds of the application's data. grep.ts and has.ts say what a match is.

import { unlessOutage, walk } from "../files/index.js";
import {
  decodeContent,
  decodeValue,
  type Entry,
  isDriverStage,
  isSidePath,
  LIMITS,
  MANIFEST_FILE,
  type Message,
  messagesOf,
  OPEN_FILE,
  requestText,
} from "../format/index.js";
import { JoinedFields } from "../redact/index.js";
import { fromUtf8, messageOf } from "../util/index.js";
import { bodyEntry, codingOf, decodeSet, fileOf, readEntry, readKept } from "./content.js";
import { parseReply } from "./model-call/body.js";
import type { StoredRecord, StoredRun } from "./run.js";

/** How many layers of JSON within JSON are parsed. A tool's arguments inside a body are the second. */
export const MAX_LAYERS = 4;
export const MAX_DEPTH = 1000;

export abstract class Search {
  firstDoubt: string | undefined;

  doubt(reason: string): void {
    this.firstDoubt ??= reason;
  }

  /** `value` is a decoded value, or bytes. */
  abstract finds(value: unknown): boolean;

  findsInHead?(message: Message): boolean;

  onPlace?: OnPlace;
}

/** Told of each place before it is searched, so the last call names a match's. Files that no record lists have no `stored`. */
export type OnPlace = (stored?: StoredRecord, entry?: Entry) => void;

/** Whether the search finds something in the run. If it found nothing but may have missed it, returns the reason. */
export async function searchRun(run: StoredRun, search: Search): Promise<boolean | string> {
  if (!run.manifest) search.doubt("it has not closed");
  for (const stored of run.records) {
    search.onPlace?.(stored);
    const { record } = stored;
    const { tags, replaced_tags, error, exchanges = [], config, input } = record.stagewire ?? {};
    const reason = record.outcome.class === "refused" ? record.outcome.reason : undefined;
    const thrown = record.outcome.class === "error" ? record.outcome.body : undefined;
    const { undeclared, ...facts } = record.assertions;
    const stated = [tags, replaced_tags, error && Object.values(error), reason, thrown, config, Object.values(facts)];
    if (search.finds([stated, exchanges.map(({ url }) => url)])) return true;

    const messages = exchanges.flatMap(messagesOf);
    if (messages.some((message) => search.findsInHead?.(message))) return true;
    const bodies = new Map(messages.map((message) => [bodyEntry(record, message), message]));
    for (const entry of [...record.inputs, ...record.outputs, ...(input ? [input] : [])]) {
      // An edge only points elsewhere.
      if (entry.role === "edge") continue;
      search.onPlace?.(stored, entry);
      try {
        if (search.finds(await contentOf(run, stored, entry, bodies.get(entry)))) return true;
      } catch (cause) {
        search.doubt(unlessOutage(`${entry.name} of ${stored.node} cannot be read: ${messageOf(cause)}`)(cause));
      }
    }
    const [withheld] = record.stagewire?.withheld ?? [];
    if (withheld || messages.some(({ no_body }) => no_body === "withheld"))
      search.doubt(`data of ${stored.node} was withheld`);
    // A tracer's batch is none of the run's own data.
    const own = exchanges.filter(({ telemetry }) => !telemetry).flatMap(messagesOf);
    const isMissed = own.some((message) => message.no_body === "not-recorded") || record.emission.gaps.length > 0;
    if (isMissed || record.stagewire?.not_recorded) search.doubt(`data of ${stored.node} was not recorded`);
  }
  search.onPlace?.();
  const wasKilled = !run.manifest || run.records.at(-1)?.record.stagewire?.recovered !== undefined;
  return (wasKilled && (await findsInLeftovers(run, search))) || (search.firstDoubt ?? false);
}

/** A kill leaves spools, and the files of a record that was never written. Recovery keeps them. */
async function findsInLeftovers({ reader, records }: StoredRun, search: Search): Promise<boolean> {
  const listed = new Set([MANIFEST_FILE, OPEN_FILE]);
  for (const stored of records) {
    const { inputs, outputs, stagewire } = stored.record;
    listed.add(stored.file);
    for (const entry of [inputs, outputs, stagewire?.input ?? []].flat()) listed.add(fileOf(stored, entry) ?? "");
  }
  try {
    for (const path of await walk(reader, "")) {
      if (path.endsWith("/") || listed.has(path) || isSidePath(path)) continue;
      if (search.finds(await reader.read(path, LIMITS.valueBytes))) return true;
    }
  } catch (cause) {
    search.doubt(unlessOutage(`a file that no record lists cannot be read: ${messageOf(cause)}`)(cause));
  }
  return false;
}

async function contentOf(run: StoredRun, stored: StoredRecord, entry: Entry, message?: Message): Promise<unknown> {
  const bytes = await readEntry(run, stored, entry);
  if (entry.content) return decodeSet(JSON.parse(fromUtf8(bytes)), await readKept(run.reader, entry.content), "shown");
  const value = message
    ? decodeContent(bytes, codingOf(message))
    : decodeValue({ recipe: entry.recipe }, bytes, "shown");
  if (value instanceof Uint8Array) {
    const { parts, streamed } = parseReply(value);
    return [value, streamed && [parts, JoinedFields.ofEvents(parts).texts()]];
  }
  const { stage, instrument } = stored.record;
  // A command is found as `show` prints it, and a statement whatever its line breaks.
  if (isDriverStage(stage.name) && entry.position === "0")
    return [value, requestText(stage.name, instrument.id, [value])];
  return [value, entry.role === "items" && Array.isArray(value) && JoinedFields.ofEvents(value).texts()];
}
