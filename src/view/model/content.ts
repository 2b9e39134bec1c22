// What a run holds, read for showing: altered bytes are handed out too, and always say that they are.

import { decodeContent, decodeValue, type Entry, type Message } from "../../format/index.js";
import {
  AlteredError,
  bodyEntry,
  codingOf,
  parseJson,
  readEntry,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { fromUtf8 } from "../../util/index.js";

/** A stage call's record, in its run. */
export interface Place {
  run: StoredRun;
  stored: StoredRecord;
}

export interface Content {
  bytes: Uint8Array;
  /** The bytes are not those that were recorded, or the record that vouches for them was changed. */
  altered: boolean;
}

/** Runs `make` once for each object. */
export function once<Key extends object, Made>(make: (key: Key) => Made): (key: Key) => Made {
  const made = new WeakMap<Key, Made>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as Made;
  };
}

const listedDigests = once(({ manifest }: StoredRun) => new Set(manifest?.chain.map(({ digest }) => digest)));

export function isRecordAltered({ run, stored }: Place): boolean {
  return run.manifest !== undefined && !listedDigests(run).has(stored.digest);
}

export async function readContent(place: Place, entry: Entry): Promise<Content> {
  try {
    return { bytes: await readEntry(place.run, place.stored, entry), altered: isRecordAltered(place) };
  } catch (error) {
    if (error instanceof AlteredError && error.bytes) return { bytes: error.bytes, altered: true };
    throw error;
  }
}

/** Without its content coding. `undefined` if the message has no stored body. */
export async function readBody(place: Place, message: Message): Promise<Content | undefined> {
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

/** Bytes as the JSON or the text that they are, if they are either. */
export function fromBytes(bytes: Uint8Array): unknown {
  try {
    return fromText(fromUtf8(bytes));
  } catch {
    return bytes;
  }
}

export function fromText(text: string): unknown {
  return (/^\s*[[{]/.test(text) && parseJson(text)) || text;
}

export async function readShown(place: Place, entry: Entry): Promise<Content & { value: unknown }> {
  const content = await readContent(place, entry);
  try {
    const value = decodeValue(entry, content.bytes, "shown");
    return { ...content, value: entry.recipe === "R4" || entry.recipe === "R2" ? value : fromBytes(content.bytes) };
  } catch (error) {
    // A changed byte may well break the encoding, and the reader should still see what is there now.
    if (!content.altered) throw error;
    return { ...content, value: fromBytes(content.bytes) };
  }
}

export function nameOf(entry: Entry): string {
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
