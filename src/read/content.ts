// What a record's entries hold. No byte is handed out before it is checked against its digest.

import { ReadError, type Reader } from "../files/index.js";
import {
  ARTIFACTS_FOLDER,
  decodeContent,
  decodeValue,
  digestBytes,
  type Entry,
  fieldValue,
  type Kept,
  LIMITS,
  type Message,
  parseHead,
  recordStem,
  type SetList,
  type StageRecord,
} from "../format/index.js";
import { fromUtf8 } from "../util/index.js";
import type { StoredRecord, StoredRun } from "./run.js";

type Digested = Pick<Kept, "file" | "digest">;

export class AlteredError extends ReadError {
  /** The bytes that were found, for a viewer that shows them marked as altered. */
  readonly bytes: Uint8Array | undefined;

  constructor(file: string, bytes?: Uint8Array) {
    super("altered", `${file} was altered: it does not have the digest in its record`);
    this.bytes = bytes;
  }
}

export async function readKept(
  reader: Reader,
  { file, digest }: Digested,
  maxBytes: number = LIMITS.valueBytes,
): Promise<Uint8Array> {
  const bytes = await reader.read(file, maxBytes);
  if (digestBytes(bytes) !== digest) throw new AlteredError(file, bytes);
  return bytes;
}

/** For a file that is too large to hold. */
export async function checkKept(reader: Reader, { file, digest }: Digested): Promise<void> {
  if ((await reader.digest(file)).digest !== digest) throw new AlteredError(file);
}

/** Where an entry's bytes are, if anywhere. Other writers keep only outputs, under the record's stem. */
export function fileOf({ file, record }: Pick<StoredRecord, "file" | "record">, entry: Entry): string | undefined {
  if (record.stagewire) return entry.file;

  return record.outputs.includes(entry) ? `${ARTIFACTS_FOLDER}/${recordStem(file)}/${entry.name}` : undefined;
}

export async function readEntry(
  run: StoredRun,
  stored: StoredRecord,
  entry: Entry,
  maxBytes?: number,
): Promise<Uint8Array> {
  const file = fileOf(stored, entry);
  if (file === undefined) throw new ReadError("missing", `the run does not keep the bytes of ${entry.name}`);
  return readKept(run.reader, { file, digest: entry.digest }, maxBytes);
}

/**
 * The value as the application had it. If canonical JSON (R2) changed it, the record may keep the original, which is
 * used.
 */
export async function readValue(run: StoredRun, stored: StoredRecord, entry: Entry): Promise<unknown> {
  if (entry.original) return fromUtf8(await readKept(run.reader, entry.original));
  return decodeValue(entry, await readEntry(run, stored, entry));
}

/** The items of a set, whose bytes lie joined in `content`. */
export function decodeSet({ items }: SetList, content: Uint8Array, mode?: "shown"): unknown[] {
  let end = 0;
  return items.map((item) => {
    const start = end;
    end += Number(item.bytes);
    return decodeValue(item, content.subarray(start, end), mode);
  });
}

/** Whether an entry is the body of an HTTP message. */
export function isBody({ role }: Entry): boolean {
  return role === "request" || role === "response";
}

export function bodyEntry(record: StageRecord, message: Message): Entry | undefined {
  if (message.body === undefined) return undefined;
  const isItsBody = (entry: Entry): boolean => entry.name === message.body && isBody(entry);
  return record.inputs.find(isItsBody) ?? record.outputs.find(isItsBody);
}

/** A message's body without its content coding, or `undefined` if it is withheld or was not recorded. */
export async function readDecodedBody(
  run: StoredRun,
  stored: StoredRecord,
  message: Message,
  maxBytes?: number,
): Promise<Uint8Array | undefined> {
  const entry = bodyEntry(stored.record, message);
  if (entry === undefined) return message.no_body === "empty" ? new Uint8Array() : undefined;
  const body = await readEntry(run, stored, entry, maxBytes);
  return decodeContent(body, codingOf(message));
}

/** The content coding that a message's body is stored in. */
export function codingOf(message: Message): string | undefined {
  return message.decoded ? undefined : fieldValue(parseHead(message), "content-encoding");
}
