// The one reader of values and messages. Altered bytes come back flagged: the page marks them, and `show` omits them.

import {
  decodeContent,
  decodeValue,
  type Entry,
  isCollection,
  LIMITS,
  type Message,
  wireBytes,
} from "../../format/index.js";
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
import { cachedPerObject, fromUtf8 } from "../../util/index.js";

/** A stage call's record, in its run. */
export interface RecordInRun {
  run: StoredRun;
  stored: StoredRecord;
}

export interface ShownBytes {
  bytes: Uint8Array;
  /** The bytes are not those that were recorded, or the record that vouches for them was changed. */
  altered: boolean;
  /** Says which file was altered, if the bytes themselves were. */
  damage?: string;
}

export type DecodedBytes = ShownBytes & { value: unknown };

export type DecodedContent = { form: "text"; text: string } | { form: "data"; data: unknown } | { form: "binary" };

const listedDigests = cachedPerObject(
  ({ manifest }: StoredRun) => new Set(manifest?.chain.map(({ digest }) => digest)),
);

export function isRecordAltered({ run, stored }: RecordInRun): boolean {
  return run.manifest !== undefined && !listedDigests(run).has(stored.digest);
}

export async function readContent(place: RecordInRun, entry: Entry, maxBytes?: number): Promise<ShownBytes> {
  try {
    return { bytes: await readEntry(place.run, place.stored, entry, maxBytes), altered: isRecordAltered(place) };
  } catch (error) {
    if (error instanceof AlteredError && error.bytes)
      return { bytes: error.bytes, altered: true, damage: error.message };
    throw error;
  }
}

/** The decompressed body, or `undefined` if the message has none stored. */
export async function readBody(
  place: RecordInRun,
  message: Message,
  maxBytes?: number,
): Promise<ShownBytes | undefined> {
  const entry = bodyEntry(place.stored.record, message);
  if (entry === undefined) return undefined;
  const content = await readContent(place, entry, maxBytes);
  try {
    return { ...content, bytes: decodeContent(content.bytes, codingOf(message)) };
  } catch (error) {
    if (!content.altered) throw error;
    return content;
  }
}

/** What an entry's decompressed bytes hold. Throws if they are not in the encoding that the entry names. */
export function decodeEntry(entry: Entry, bytes: Uint8Array): DecodedContent {
  if (entry.recipe !== "R4") return textOrBinary(bytes, entry);
  const data = isCollection(entry) ? JSON.parse(fromUtf8(bytes)) : decodeValue(entry, bytes, "shown");
  return { form: "data", data };
}

function textOrBinary(bytes: Uint8Array, entry?: Entry): DecodedContent {
  try {
    // A partial value may end inside a character.
    const stream = entry?.partial !== undefined;
    return { form: "text", text: new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream }) };
  } catch {
    return { form: "binary" };
  }
}

/** Parsed JSON if the bytes are JSON, a string if they are other UTF-8, and otherwise the bytes themselves. */
function jsonOrTextOf(bytes: Uint8Array, entry?: Entry): unknown {
  const decoded = textOrBinary(bytes, entry);
  return decoded.form === "text" ? jsonOrText(decoded.text) : bytes;
}

export function jsonOrText(text: string): unknown {
  return (/^\s*[[{]/.test(text) && parseJson(text)) || text;
}

export async function readShown(place: RecordInRun, entry: Entry): Promise<DecodedBytes> {
  const content = await readContent(place, entry);
  try {
    const decoded = decodeEntry(entry, content.bytes);
    if (decoded.form === "binary") return { ...content, value: content.bytes };
    if (decoded.form === "data") return { ...content, value: decoded.data };
    // A string of the application stays a string, even if it looks like JSON.
    return { ...content, value: entry.recipe === "R2" ? decoded.text : jsonOrText(decoded.text) };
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
  const value = { head: message.head.trimEnd(), ...(decoded && { body: jsonOrTextOf(decoded.bytes, entry) }) };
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
