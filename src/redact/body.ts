// Finding secrets in a body that is not compressed.
import type { Span } from "../format/index.js";
import { findInBase64Events } from "./base64-events.js";
import { namesConfirmation } from "./confirmations.js";
import { secretsInField } from "./fields.js";
import { JoinedFields } from "./joined-fields.js";
import { recogniseBytes } from "./recognise.js";
import type { Secrets } from "./secrets.js";
import { latin1, mergeSpans, SpanCursor, shift } from "./spans.js";
import { formFields, type Parameter } from "./url.js";
import { OVERLAP_BYTES, SlidingWindow } from "./windows.js";

const FORMS = new Map<string, (bytes: Buffer) => Parameter[]>([
  ["application/x-www-form-urlencoded", (bytes) => formFields(latin1(bytes))],
  ["multipart/form-data", multipartFields],
]);
const MULTIPART_FIELD = /form-data; name="([^"\r\n]{1,80})"\r\n\r\n([^\r\n]{1,8192})(?=\r\n--)/g;
const AWS_EVENTS = "application/vnd.amazon.eventstream";
export const EVENT_TYPE = /event-?stream|ndjson|jsonl|json-seq/;

/** The spans to cut, in order and not overlapping. `brokenOff`: the body stopped short, maybe inside a secret. */
export function findInBody(secrets: Secrets, bytes: Buffer, mediaType: string, brokenOff = false): Span[] {
  const spans = mergeSpans([
    ...inFormFields(secrets, bytes, mediaType),
    ...secrets.find(bytes, brokenOff),
    ...(EVENT_TYPE.test(mediaType) ? splitAcrossEvents(secrets, bytes, brokenOff) : []),
    ...(mediaType === AWS_EVENTS
      ? findInBase64Events(bytes, (lines) => findInBody(secrets, lines, "application/x-ndjson", brokenOff))
      : []),
  ]);
  return mediaType === AWS_EVENTS && spans.length > 0 ? mergeSpans(spans.concat(checksumsOver(bytes, spans))) : spans;
}

/**
 * As `findInBody`, for a whole body that will not change. Where it begins as an earlier clean body did, only known
 * secrets are searched for again, since the same bytes show the same shapes and names.
 */
export function findInWholeBody(secrets: Secrets, bytes: Buffer, mediaType: string): Span[] {
  if (bytes.length <= OVERLAP_BYTES || mediaType !== "application/json") return findInBody(secrets, bytes, mediaType);
  const from = (secrets.cleanBodies.take(bytes)?.shared ?? 0) - OVERLAP_BYTES;
  const showsNone = from > 0 && recogniseBytes(bytes.subarray(from)).length === 0;
  const spans = showsNone ? secrets.findKnown(bytes) : secrets.find(bytes);
  if (spans.length === 0) secrets.cleanBodies.add(bytes, undefined);
  return spans;
}

export function learnFromBody(secrets: Secrets, bytes: Buffer, mediaType: string): void {
  inFormFields(secrets, bytes, mediaType);
  secrets.learn(recogniseBytes(bytes));
}

/** The bytes of a body, and each text that is spread over its events. */
export function textsOfBody(bytes: Buffer, mediaType: string): Buffer[] {
  const texts = [bytes];
  if (!EVENT_TYPE.test(mediaType)) return texts;
  for (const text of JoinedFields.ofText(latin1(bytes)).texts()) texts.push(Buffer.from(text, "latin1"));
  if (mediaType !== AWS_EVENTS) return texts;
  findInBase64Events(bytes, (lines) => {
    texts.push(...textsOfBody(lines, "application/x-ndjson"));
    return [];
  });
  return texts;
}

/** Tells whether a body of any size holds a secret. */
export class BodySearch {
  readonly #window = new SlidingWindow();

  constructor(
    private readonly secrets: Secrets,
    private readonly mediaType: string,
  ) {}

  /** Whether a secret lies in these chunks, or across them and those of the call before. */
  finds(chunks: Iterable<Uint8Array>, brokenOff = false): boolean {
    for (const chunk of chunks) {
      for (const full of this.#window.push(chunk)) {
        if (findInBody(this.secrets, full, this.mediaType).length > 0) return true;
      }
    }
    const found = findInBody(this.secrets, this.#window.bytes, this.mediaType, brokenOff).length > 0;
    this.#window.slide();
    return found;
  }
}

function inFormFields(secrets: Secrets, bytes: Buffer, mediaType: string): Span[] {
  const fields = FORMS.get(mediaType)?.(bytes) ?? [];
  const isSecret = ({ name, value }: Parameter): boolean => secrets.learn(secretsInField(value, name)).length > 0;
  const found = fields.filter(isSecret);
  const values = new Set(found.map(({ value }) => value));
  return found.concat(fields.filter(({ name, value }) => values.has(value) && namesConfirmation(name)));
}

function multipartFields(bytes: Buffer): Parameter[] {
  // Most windows of a large upload lie inside one file.
  if (!bytes.includes("form-data; name=")) return [];
  return Array.from(latin1(bytes).matchAll(MULTIPART_FIELD), ({ 0: whole, 1: name = "", 2: value = "", index }) => {
    const end = index + whole.length;
    return { name, value, start: end - value.length, end };
  });
}

/** Searches the joined text of each field, and maps what it finds back to the pieces. */
function splitAcrossEvents(secrets: Secrets, bytes: Buffer, brokenOff: boolean): Span[] {
  return [...JoinedFields.ofText(latin1(bytes)).values()].flatMap(({ text, pieces }) => {
    const spans = secrets.find(Buffer.from(text, "latin1"), brokenOff);
    const cursor = new SpanCursor(spans);
    return spans.length === 0 ? [] : pieces.flatMap(({ start, end }) => shift(cursor.next(end - start), start));
  });
}

/** Each AWS event ends in a CRC-32 of itself, from which a few cut characters could be worked out. */
function checksumsOver(bytes: Buffer, spans: Span[]): Span[] {
  const checksums: Span[] = [];
  const { crc32 } = process.getBuiltinModule("node:zlib");
  for (let at = 0; at + 16 <= bytes.length; ) {
    const end = at + bytes.readUInt32BE(at);
    // A window may start inside an event. An event's first 8 bytes have a checksum of their own, which finds the next.
    if (end < at + 16 || end > bytes.length || crc32(bytes.subarray(at, at + 8)) !== bytes.readUInt32BE(at + 8)) at++;
    else {
      if (spans.some((span) => span.start < end && span.end > at)) checksums.push({ start: end - 4, end });
      at = end;
    }
  }
  return checksums;
}
