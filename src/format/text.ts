// Text as it is stored (R2), and byte offsets into it (R3).
import { splitsCharacter } from "../util/index.js";
import { FormatError } from "./errors.js";

const BOM = 0xfeff;
const CR = 13;
const LF = 10;

export interface Span {
  start: number;
  end: number;
}

/** R2: LF line endings and no byte-order mark. */
export function normalizeText(text: string): string {
  const unmarked = text.charCodeAt(0) === BOM ? text.replace(/^\uFEFF+/, "") : text;
  return unmarked.includes("\r") ? unmarked.replace(/\r\n?/g, "\n") : unmarked;
}

/** Turns string indices into `text` into byte offsets into the UTF-8 of `normalizeText(text)`, in one pass. */
export function byteSpans(text: string, spans: readonly Span[]): Span[] {
  for (const span of spans) checkSpan(text, span);
  const wanted = [...new Set(spans.flatMap((span) => [span.start, span.end]))].sort((a, b) => a - b);
  const offsets = new Map<number, number>();
  let at = 0;
  let offset = 0;
  while (text.charCodeAt(at) === BOM) at++;
  for (const index of wanted) {
    for (; at < index; at++) offset += storedWidth(text, at);
    offsets.set(index, offset);
  }
  return spans.map(({ start, end }) => ({ start: offsets.get(start) as number, end: offsets.get(end) as number }));
}

function storedWidth(text: string, at: number): number {
  const unit = text.charCodeAt(at);
  if (unit < 0x80) return unit === CR && text.charCodeAt(at + 1) === LF ? 0 : 1;
  // Each half of a surrogate pair counts for two of its four bytes.
  return unit < 0x800 || (unit >= 0xd800 && unit < 0xe000) ? 2 : 3;
}

function checkSpan(text: string, { start, end }: Span): void {
  if (!Number.isInteger(start) || !Number.isInteger(end) || start < 0 || start > end || end > text.length) {
    throw new FormatError(
      "bad-span",
      `The span ${start}..${end} does not lie in its parent. Use string indices with 0 <= start <= end <= ${text.length}.`,
    );
  }
  const split = [start, end].find((index) => splitsCharacter(text, index));
  if (split !== undefined) {
    throw new FormatError(
      "bad-span",
      `The span ${start}..${end} cuts a character in two at index ${split}. Move that end by one.`,
    );
  }
}
