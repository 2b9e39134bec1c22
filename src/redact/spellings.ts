// One text is written in many ways: in JSON, in JSON inside JSON, in a URL, in XML.
import type { Span } from "../format/index.js";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** How a text may be written in a body, a URL or a stored value. */
export function spellings(value: string): string[] {
  if (/^[\w.-]*$/.test(value)) return [value];
  const text = value.toWellFormed();
  const inJson = (inner: string): string => JSON.stringify(inner).slice(1, -1);
  const unit = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = inJson(text);
  // As JavaScript, PHP, Python and Go write it.
  const once = [
    ...new Set([json, json.replaceAll("/", "\\/"), json.replace(/[^ -~]/g, unit), json.replace(/[<>&]/g, unit)]),
  ];
  const twice = once.map(inJson);
  return [
    ...new Set([
      text,
      ...once,
      ...twice,
      ...twice.map(inJson),
      encodeURIComponent(text),
      encodeURI(text),
      new URLSearchParams({ "": text }).toString().slice(1),
      text.replace(/[&<>"]/g, (character) => ENTITIES[character] as string),
    ]),
  ];
}

/** The base64 of a shorter secret is too short to tell from chance. */
const MIN_BASE64_BYTES = 8;

export function secretSpellings(value: string): string[] {
  return spellings(value).concat(base64Spellings(value));
}

/** A text in base64, at each of the three places that it can have in a group of bytes. */
export function base64Spellings(value: string): string[] {
  const all: string[] = [];
  const bytes = Buffer.from(`\0\0${value}`);
  if (bytes.length - 2 < MIN_BASE64_BYTES) return all;
  for (const lead of [0, 1, 2]) {
    // Only the characters that depend on the secret alone.
    const [start, end] = [Math.ceil((lead * 4) / 3), Math.floor(((bytes.length - 2 + lead) * 4) / 3)];
    const plain = bytes.toString("base64", 2 - lead).slice(start, end);
    all.push(plain);
    if (!/[+/]/.test(plain)) continue;
    all.push(plain.replaceAll("+", "-").replaceAll("/", "_"), encodeURIComponent(plain), plain.replaceAll("/", "\\/"));
  }
  return all;
}

const ESCAPE = /\\{1,15}(?:u([\da-f]{4})|(["/nrt]))|%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Undoes JSON's escapes, however many times over, and percent-encoding. `place` maps a span back to `written`. */
export function unescaped(written: string): { text: string; place: (span: Span) => Span } {
  /** After each escape: the index in the new text, and that in the old. */
  const marks: [number, number][] = [[0, 0]];
  let shorter = 0;
  const text = written.replace(ESCAPE, (whole, unit: string | undefined, letter: string | undefined, at: number) => {
    let plain = letter ? (CONTROLS[letter] ?? letter) : percentDecode(whole);
    if (unit) plain = String.fromCharCode(Number.parseInt(unit, 16));
    shorter += whole.length - plain.length;
    marks.push([at + whole.length - shorter, at + whole.length]);
    return plain;
  });
  /** Binary search for the last escape before `index`. */
  function before(index: number): number {
    let [low, high] = [0, marks.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((marks[middle] as [number, number])[0] <= index) low = middle;
      else high = middle - 1;
    }
    const [now, was] = marks[low] as [number, number];
    return was + index - now;
  }
  return { text, place: ({ start, end }) => ({ start: before(start), end: before(end) }) };
}

export function percentDecode(text: string): string {
  return text.includes("%") ? process.getBuiltinModule("node:querystring").unescape(text) : text;
}
