// Reads one value or message on demand. Altered bytes are returned too, always with the flag `altered`.

import { decodeContent, decodeValue, type Entry, LIMITS, type Message, wireBytes } from "../../format/index.js";
import {
  AlteredError,
  bodyEntry,
  codingOf,
  parseJson,
  readEntry,
  readKept,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { fromUtf8 } from "../../util/index.js";

/** A stage call's record, in its run. */
export interface RecordInRun {
  run: StoredRun;
  stored: StoredRecord;
}

export interface ShownBytes {
  bytes: Uint8Array;
  /** The bytes are not those that were recorded, or the record that vouches for them was changed. */
  altered: boolean;
}

export type DecodedBytes = ShownBytes & { value: unknown };

/** Caches what `make` returns for an object, for as long as that object lives. */
export function cachedPerObject<Key extends object, Made>(make: (key: Key) => Made): (key: Key) => Made {
  const made = new WeakMap<Key, Made>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as Made;
  };
}

const listedDigests = cachedPerObject(
  ({ manifest }: StoredRun) => new Set(manifest?.chain.map(({ digest }) => digest)),
);

export function isRecordAltered({ run, stored }: RecordInRun): boolean {
  return run.manifest !== undefined && !listedDigests(run).has(stored.digest);
}

export async function readContent(place: RecordInRun, entry: Entry): Promise<ShownBytes> {
  try {
    return { bytes: await readEntry(place.run, place.stored, entry), altered: isRecordAltered(place) };
  } catch (error) {
    if (error instanceof AlteredError && error.bytes) return { bytes: error.bytes, altered: true };
    throw error;
  }
}

/** The decompressed body, or `undefined` if the message has none stored. */
export async function readBody(place: RecordInRun, message: Message): Promise<ShownBytes | undefined> {
  const entry = bodyEntry(place.stored.record, message);
  if (entry === undefined) return undefined;
  const { bytes, altered } = await readContent(place, entry);
  try {
    return { bytes: decodeContent(bytes, codingOf(message)), altered };
  } catch (error) {
    if (!altered) throw error;
    return { bytes, altered };
  }
}

/** Parsed JSON if the bytes are JSON, a string if they are other UTF-8, and otherwise the bytes themselves. */
export function jsonOrTextOf(bytes: Uint8Array): unknown {
  try {
    return jsonOrText(fromUtf8(bytes));
  } catch {
    return bytes;
  }
}

export function jsonOrText(text: string): unknown {
  return (/^\s*[[{]/.test(text) && parseJson(text)) || text;
}

export async function readShown(place: RecordInRun, entry: Entry): Promise<DecodedBytes> {
  const content = await readContent(place, entry);
  try {
    const value = decodeValue(entry, content.bytes, "shown");
    return { ...content, value: entry.recipe === "R4" || entry.recipe === "R2" ? value : jsonOrTextOf(content.bytes) };
  } catch (error) {
    // A changed byte may well break the encoding, and the reader should still see what is there now.
    if (!content.altered) throw error;
    return { ...content, value: jsonOrTextOf(content.bytes) };
  }
}

/** The message as it crossed the wire, and its head and body decoded. */
export async function readMessage(place: RecordInRun, message: Message): Promise<DecodedBytes> {
  const entry = bodyEntry(place.stored.record, message);
  const body = entry && (await readContent(place, entry));
  let altered = body?.altered ?? isRecordAltered(place);
  let framing: Uint8Array | undefined;
  try {
    // Framing no longer fits a body of another length.
    if (body && !altered && message.framing) framing = await readKept(place.run.reader, message.framing);
  } catch (error) {
    if (!(error instanceof AlteredError)) throw error;
    altered = true;
  }
  const decoded = await readBody(place, message).catch(() => body);
  const value = { head: message.head.trimEnd(), ...(decoded && { body: jsonOrTextOf(decoded.bytes) }) };
  return { bytes: wireBytes(message.head, body?.bytes ?? new Uint8Array(), framing), altered, value };
}

export async function readRecordFile(place: RecordInRun): Promise<DecodedBytes> {
  const bytes = await place.run.reader.read(place.stored.file, LIMITS.recordBytes);
  return { bytes, altered: isRecordAltered(place), value: jsonOrTextOf(bytes) };
}

export function entryName(entry: Entry): string {
  return entry.label ?? entry.name;
}

/** Each object inside `value`, the shallowest first. */
export function* objectsIn(value: unknown): Iterable<Record<string, unknown>> {
  const queue = [value];
  for (const next of queue) {
    if (typeof next !== "object" || next === null || ArrayBuffer.isView(next)) continue;
    yield next as Record<string, unknown>;
    for (const member of Object.values(next)) queue.push(member);
  }
}
