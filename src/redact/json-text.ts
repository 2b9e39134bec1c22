// Reads strings out of JSON without parsing it: it may be broken off, quoted in prose, or itself inside a string.
import type { Span } from "../format/index.js";

export interface QuotedString extends Span {
  value: string;
  /** Just past its closing quote. */
  next: number;
}

const OPENING = /(\\{0,15})(["'])/y;
/** A list or map of credentials is read this far. */
const MAX_CONTAINER = 2 ** 16;

/** The string whose opening quote, with any backslashes before it, stands at `at`. */
export function stringAt(text: string, at: number): QuotedString | undefined {
  OPENING.lastIndex = at;
  const { 1: escapes, 2: quote = "" } = OPENING.exec(text) ?? [];
  if (escapes === undefined) return undefined;
  const start = OPENING.lastIndex;
  // Each level of quoting turns n backslashes before a quote into 2n + 1.
  const period = 2 * (escapes.length + 1);
  for (let close = text.indexOf(quote, start); close >= 0; close = text.indexOf(quote, close + 1)) {
    let count = 0;
    while (text[close - count - 1] === "\\") count++;
    if (count % period !== period - 1) return read(close - Math.min(count, escapes.length), close + 1);
  }
  return read(text.length, text.length);

  function read(end: number, next: number): QuotedString | undefined {
    let value = text.slice(start, end);
    if (/[\r\n]/.test(value)) return undefined;
    for (let level = period; level > 1 && value.includes("\\"); level >>= 1) value = unquoted(value);
    return { start, end, next, value };
  }
}

export function unquoted(written: string): string {
  try {
    return JSON.parse(`"${written}"`);
  } catch {
    return written;
  }
}

/** The string values of the list or map that opens at `at`, each with its own name, and where it closes. */
export function stringsWithin(
  text: string,
  at: number,
): { strings: (QuotedString & { name?: string })[]; end: number } {
  const strings: (QuotedString & { name?: string })[] = [];
  const token = /[[\]{}]|\\{0,15}["']/g;
  const colon = /\s{0,8}:/y;
  let name: string | undefined;
  let depth = 0;
  token.lastIndex = at;
  for (let match = token.exec(text); match && match.index < at + MAX_CONTAINER; match = token.exec(text)) {
    if ("[{".includes(match[0])) depth++;
    else if ("]}".includes(match[0])) depth--;
    else {
      const string = stringAt(text, match.index);
      if (string === undefined) break;
      token.lastIndex = colon.lastIndex = string.next;
      if (colon.test(text)) name = string.value;
      else strings.push({ ...string, name });
    }
    if (depth === 0) break;
  }
  return { strings, end: token.lastIndex || text.length };
}
