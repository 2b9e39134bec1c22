// Spans are ranges of a text or of bytes. These functions merge them, move them and overwrite them.
import type { Cut, Span } from "../format/index.js";
import { splitsCharacter } from "../util/index.js";

/** A secret that is recognised by its form or its name. Its span is in the indices of the text. */
export interface Recognised extends Span {
  /** The name of the rule that found it, which `review` reports. */
  rule: string;
  /** What to cut, if not the span itself. */
  cuts?: Span[];
  /** The values to remember, since they may appear again where nothing marks them as secret. */
  guesses?: string[];
}

/** Sorts spans, and merges those that overlap or touch. */
export function mergeSpans(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  if (spans.length === 0) return merged;
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const previous = merged.at(-1);
    if (previous && start <= previous.end) previous.end = Math.max(previous.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

export function shift<S extends Span>(spans: readonly S[], by: number): S[] {
  return spans.map((span) => ({ ...span, start: span.start + by, end: span.end + by }));
}

/** Walks the pieces of a joined text, and gives each piece its share of the text's spans, which must be in order. */
export class SpanCursor {
  readonly #spans: readonly Span[];
  #at: number;
  #first = 0;

  constructor(spans: readonly Span[], at = 0) {
    this.#spans = spans;
    this.#at = at;
  }

  /** The spans within the next `length` bytes, counted from the start of those. */
  next(length: number): Span[] {
    const share: Span[] = [];
    const at = this.#at;
    this.#at += length;
    for (let i = this.#first, span = this.#spans[i]; span && span.start < this.#at; span = this.#spans[++i]) {
      if (span.end <= this.#at) this.#first = i + 1;
      share.push({ start: Math.max(span.start - at, 0), end: Math.min(span.end - at, length) });
    }
    return share.filter(({ start, end }) => start < end);
  }
}

export function spanOf({ 0: found, index }: RegExpExecArray): Span {
  return { start: index, end: index + found.length };
}

/** Converts spans from indices of `text` to offsets in its UTF-8. */
export function inUtf8(text: string, spans: readonly Span[]): Span[] {
  let [index, offset] = [0, 0];
  const offsetOf = (next: number): number => {
    offset += Buffer.byteLength(text.slice(index, next));
    index = next;
    return offset;
  };
  // A pattern may match half of a surrogate pair, and UTF-8 has no offset there.
  const splits = (at: number): number => Number(splitsCharacter(text, at));
  const whole = spans.map(({ start, end }) => ({ start: start - splits(start), end: end + splits(end) }));
  return mergeSpans(whole).map(({ start, end }) => ({ start: offsetOf(start), end: offsetOf(end) }));
}

/** One character for each byte, so that an index is an offset. */
export function latin1(bytes: Uint8Array): string {
  return asBuffer(bytes).toString("latin1");
}

/** A view of the same memory, not a copy. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A copy of `bytes` with the spans overwritten by `*`. With no spans, `bytes` itself. */
export function mask(bytes: Uint8Array, spans: readonly Span[]): Uint8Array {
  if (spans.length === 0) return bytes;
  const copy = Buffer.from(bytes);
  for (const { start, end } of spans) copy.fill("*", start, end);
  return copy;
}

export function cutsAt(spans: readonly Span[], reason = "secret"): Cut[] {
  return spans.map(({ start, end }) => ({ start: String(start), end: String(end), reason }));
}
