// The regular expressions in a run's `secrets` option. Each is tried on the text as written, and again unescaped.
import type { Span } from "../format/index.js";
import { asBuffer, inUtf8, latin1, shift, spanOf } from "./spans.js";
import { unescaped } from "./spellings.js";

const { isUtf8 } = process.getBuiltinModule("node:buffer");

/** A global copy, so that searching never moves the `lastIndex` of the application's own pattern. */
export function globalCopy(pattern: RegExp): RegExp {
  return new RegExp(pattern.source, `${pattern.flags.replace(/[gy]/g, "")}g`);
}

/** The matches, as indices of `text`. */
export function matchesInText(patterns: readonly RegExp[], text: string): Span[] {
  const matches = (plain: string): Span[] =>
    patterns.flatMap((pattern) => Array.from(plain.matchAll(pattern), spanOf)).filter(({ start, end }) => start < end);
  if (!/[\\%]|=\S{0,256}\+/.test(text)) return matches(text);
  // A form writes a space as `+`.
  const plain = unescaped(text.replace(/(?<=^|[?&])[\w.%-]{1,80}=[^\s&"]+/g, (field) => field.replaceAll("+", " ")));
  return matches(text).concat(matches(plain.text).map(plain.place));
}

export function matchesInBytes(patterns: readonly RegExp[], bytes: Uint8Array): Span[] {
  // A window of a large text may begin and end inside a character.
  const start = Math.max(
    0,
    bytes.subarray(0, 4).findIndex((byte) => byte >> 6 !== 2),
  );
  const whole = [0, 1, 2, 3].map((lost) => bytes.subarray(start, bytes.length - lost)).find((part) => isUtf8(part));
  if (whole === undefined || whole.length === 0) return matchesInText(patterns, latin1(bytes));
  const text = asBuffer(whole).toString();
  return shift(inUtf8(text, matchesInText(patterns, text)), start);
}
