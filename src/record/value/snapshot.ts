// A value's bytes at one moment, with the secrets known then cut out.
import {
  type BytesType,
  byteSpans,
  type ChunkList,
  type ClaimList,
  type Cut,
  canonicalText,
  decodeValue,
  digestBytes,
  normalizeText,
  type Recipe,
  type SetList,
  type Span,
} from "../../format/index.js";
import { asBuffer, cutsAt, latin1, mask, mergeSpans, Secrets, vaultSecrets } from "../../redact/index.js";
import type { RunDigests } from "../chain/digests.js";
import { checkSize, Encoder, type Encoding } from "./encoder.js";
import { asBytes } from "./kinds.js";
import { CUT_MARK } from "./strings.js";

export const MEDIA_TYPES = { bytes: "application/octet-stream", text: "text/plain", data: "application/json" } as const;

export interface Snapshot {
  bytes: Uint8Array;
  digest: string;
  recipe: Recipe;
  mediaType: string;
  cuts: Cut[];
  /** The secrets' generation when the bytes were last searched. Absent until they have been. */
  searched?: number;
  /** The same for the bytes that it holds as base64, if any. */
  base64Searched?: number;
  type?: BytesType;
  /** The text before R2 changed it. */
  original?: Uint8Array;
  placeholders?: number;
  /** A list of a stream's items, each of which was encoded by itself. */
  isItems?: boolean;
  live?: Encoder["live"];
}

/** `name` is what the caller calls the value, and counts as a field's name. Throws past the limit on size. */
export function snapshot(value: unknown, encoding: Encoding, name?: string): Snapshot {
  const { secrets } = encoding;
  if (typeof value === "string" && value.isWellFormed()) return snapshotText(value, secrets, name);
  const raw = asBytes(value);
  if (raw === undefined) {
    const encoder = new Encoder(encoding);
    const text = encoder.encode(value, name);
    secrets.learn(vaultSecrets(text));
    return recut(fromEncoder(encoder, text, encoding.memo?.digests), secrets);
  }
  checkSize(raw.bytes.length);
  const spans = secrets.findInBytes(raw.bytes, name);
  return { ...snapshotBytes(Buffer.from(raw.bytes), "R1", secrets, spans), type: raw.type };
}

function snapshotText(text: string, secrets: Secrets, name: string | undefined): Snapshot {
  checkSize(text.length);
  const original = Buffer.from(text);
  // Found before normalising, or a secret with a CRLF in it would no longer be.
  const spans = mergeSpans([...secrets.findInField(text, name), ...secrets.findValues(original)]);
  const normal = normalizeText(text);
  if (normal === text) return snapshotBytes(original, "R2", secrets, spans);
  const bytes = Buffer.from(normal);
  const moved = mergeSpans([...afterNormalising(original, spans), ...secrets.findKnown(bytes)]);
  return { ...snapshotBytes(bytes, "R2", secrets, moved), original: mask(original, spans) };
}

function afterNormalising(original: Buffer, spans: Span[]): Span[] {
  let [offset, index] = [0, 0];
  const indexOf = (next: number): number => {
    index += original.toString("utf8", offset, next).length;
    offset = next;
    return index;
  };
  const inText = spans.map(({ start, end }) => ({ start: indexOf(start), end: indexOf(end) }));
  return byteSpans(original.toString(), inText);
}

/** Takes ownership of `bytes`. `spans` must be all the secrets in them that are known now. */
export function snapshotBytes(bytes: Uint8Array, recipe: "R1" | "R2", secrets: Secrets, spans: Span[]): Snapshot {
  checkSize(bytes.length);
  const kept = mask(bytes, spans);
  const mediaType = recipe === "R1" ? MEDIA_TYPES.bytes : MEDIA_TYPES.text;
  return {
    bytes: kept,
    digest: digestBytes(kept),
    recipe,
    mediaType,
    cuts: cutsAt(spans),
    searched: secrets.generation,
  };
}

/** The snapshot of what an encoder wrote, not yet searched for known secrets. */
export function fromEncoder(encoder: Encoder, text: string, digests?: RunDigests): Snapshot {
  const bytes = Buffer.from(text);
  checkSize(bytes.length);
  const { hasMarks, hiddenCuts, base64Searched } = encoder.strings;
  const marks = hasMarks ? markedSpans(bytes) : [];
  for (const { start, end } of marks) bytes.fill("*", start, end);
  const cuts = cutsAt(marks);
  if (hiddenCuts > 0) cuts.push({ reason: "secret" });
  const { placeholders, live } = encoder;
  const digest = digests?.of(bytes) ?? digestBytes(bytes);
  return { bytes, digest, recipe: "R4", mediaType: MEDIA_TYPES.data, cuts, base64Searched, placeholders, live };
}

function markedSpans(bytes: Buffer): Span[] {
  const spans: Span[] = [];
  for (let start = bytes.indexOf(CUT_MARK), end = start; start >= 0; start = bytes.indexOf(CUT_MARK, end)) {
    for (end = start; bytes[end] === bytes[start]; ) end++;
    spans.push({ start, end });
  }
  return spans;
}

/** Cuts the secrets learned since the snapshot was taken. A key in an argument is often learned only from the request that uses it. */
export function recut(taken: Snapshot, secrets: Secrets): Snapshot {
  const { generation } = secrets;
  if (taken.searched === generation) return taken;
  const spans = secrets.findKnown(taken.bytes);
  const base64IsStale = (taken.base64Searched ?? generation) !== generation;
  if (taken.recipe === "R4" && (spans.length > 0 || base64IsStale)) return reencode(taken, secrets);
  if (taken.original) taken.original = mask(taken.original, secrets.findKnown(taken.original));
  if (spans.length === 0) {
    taken.searched = generation;
    return taken;
  }
  const bytes = mask(taken.bytes, spans);
  const cuts = [...taken.cuts, ...cutsAt(spans)];
  // Spreading alone would miss the original of a snapshot that waits on disk.
  return { ...taken, original: taken.original, bytes, digest: digestBytes(bytes), cuts, searched: generation };
}

/** As the encoder's `inspect`, and is also told which item of a list the string lies in. */
type InspectItem = (text: string, field: string | undefined, found: Span[], item: number) => Span[];

/** Decodes the value and encodes it again, cutting string by string, since a cut in the JSON text itself could break it. */
export function reencode(taken: Snapshot, secrets: Secrets, inspect?: InspectItem): Snapshot {
  let item = 0;
  const encoder = new Encoder({ secrets, search: true, inspect: inspect && ((...string) => inspect(...string, item)) });
  function encodeItem(value: unknown, index: number): string {
    item = index;
    return encoder.encode(value);
  }
  const value = decodeValue(taken, taken.bytes);
  const text = taken.isItems ? `[${(value as unknown[]).map(encodeItem).join()}]` : encoder.encode(value);
  const again = fromEncoder(encoder, text);
  // Earlier cuts are stars now, so they were not found again. Their offsets hold only if the length is unchanged.
  const inPlace = again.bytes.length === taken.bytes.length;
  const earlier = inPlace ? taken.cuts : taken.cuts.map(({ reason }): Cut => ({ reason }));
  const cuts = new Map([...earlier, ...again.cuts].map((cut) => [`${cut.start}-${cut.end}`, cut]));
  return { ...again, cuts: [...cuts.values()], searched: secrets.generation, live: taken.live, isItems: taken.isItems };
}

const ENCODED_BYTES = /(?<="\$bytes":")[^"]+/g;

/** The bytes that an encoded value holds as base64. */
export function embeddedBytes(encoded: Uint8Array): Buffer[] {
  const texts = asBuffer(encoded).includes('"$bytes"') ? latin1(encoded).match(ENCODED_BYTES) : undefined;
  return (texts ?? []).map((text) => Buffer.from(text, "base64"));
}

/** A list of digests and offsets, whose texts are cut already. */
export function listSnapshot(list: ChunkList | ClaimList | SetList, secrets: Secrets): Snapshot {
  const bytes = Buffer.from(canonicalText(list));
  checkSize(bytes.length);
  const searched = secrets.generation;
  return { bytes, digest: digestBytes(bytes), recipe: "R4", mediaType: MEDIA_TYPES.data, cuts: [], searched };
}

/** The digest under which a stage would record `value`. */
export function digestOf(value: unknown): string {
  return snapshot(value, { secrets: new Secrets() }).digest;
}
