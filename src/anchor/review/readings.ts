// The ways to read stored bytes as text: a secret counts under JSON escapes, base64 and gzip too.
import { decodeContent } from "../../format/index.js";
import { asBuffer, JoinedFields, unescaped } from "../../redact/index.js";
import { messageOf } from "../../util/index.js";

const MAX_LAYERS = 4;
const BASE64_RUN = /[\w+/-]{20}[\w+/-]*/g;
/** A line break inside base64, as in PEM and in mail. */
const BASE64_LINE_END = /\r?\n(?<=[A-Za-z\d+/]{60}\r?\n)/g;
const PRINTABLE_RUN = /[\t\n\r -~]{12}[\t\n\r -~]*/g;
/** Formats that hold text in a form which cannot be read here, by their first bytes. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are the formats' marks
const CONTAINER = /^(%PDF-|PK\x03\x04|\x89PNG|\xff\xd8\xff|GIF8|RIFF|OggS|ID3|\x28\xb5\x2f\xfd|BZh|\xfd7zXZ)/;

/** `layers` names the encodings that were undone, outermost first. */
export type Reading = { layers: string[] } & ({ text: string } | { unread: string });

export function* readingsOf(bytes: Uint8Array, layers: string[] = []): Generator<Reading> {
  const raw = asBuffer(bytes);
  const start = raw.toString("latin1", 0, 8);
  if (start.startsWith("\x1f\x8b\x08")) return yield* decompressed(raw, "gzip", layers);
  const decoded = raw.toString(start.startsWith("\xff\xfe") ? "utf16le" : "utf8");
  const binary = CONTAINER.test(start) || isBinary(decoded);
  // Most base64 that is not text is a vector, a signature or an id, and not worth a note.
  if (CONTAINER.test(start) || (binary && layers.at(-1) !== "base64")) {
    yield { layers, unread: "it is binary, so only its plain strings were scanned" };
  }
  const text = unescaped(binary ? (raw.toString("latin1").match(PRINTABLE_RUN) ?? []).join("\n") : decoded).text;
  if (text === "") return;
  yield { layers, text };
  for (const field of JoinedFields.ofText(decoded).values()) {
    if (field.pieces.length > 1) yield { layers: [...layers, "joined stream"], text: unescaped(field.text).text };
  }
  for (const { 0: run, index } of text.replace(BASE64_LINE_END, "").matchAll(BASE64_RUN)) {
    if (/^[\da-f]+$/.test(run)) continue;
    if (layers.length >= MAX_LAYERS) return yield { layers, unread: "it is encoded too many times over" };
    // A large file is read in windows, and a window may start anywhere in a group of four.
    for (const skip of index === 0 && run.length > 4096 ? [0, 1, 2, 3] : [0]) {
      yield* readingsOf(Buffer.from(run.slice(skip), "base64"), [...layers, "base64"]);
    }
  }
}

export function* decompressed(bytes: Uint8Array, coding: string, layers: string[] = []): Generator<Reading> {
  if (layers.length >= MAX_LAYERS) return yield { layers, unread: "it is encoded too many times over" };
  let plain: Uint8Array;
  try {
    plain = decodeContent(bytes, coding);
  } catch (error) {
    return yield { layers, unread: `its ${coding} coding cannot be undone (${messageOf(error)})` };
  }
  yield* readingsOf(plain, [...layers, coding]);
}

/** Text in a legacy encoding has a few bytes that are not UTF-8; binary data has many, or control characters. */
function isBinary(text: string): boolean {
  const sample = text.slice(0, 4096);
  return (sample.match(/[^\P{Cc}\s]|\uFFFD/gu)?.length ?? 0) > sample.length / 5;
}
