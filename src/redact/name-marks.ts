// Finds where a credential's name may end in a text. JSON has a separator every few bytes, so each must cost little:
// a pattern that looks back from each takes ten times as long on a stream of events.
import { NAME_SUFFIXES } from "./names.js";

const SEPARATORS = [":", "=", ">", ","];
/** Every name that `isCredential` or `mayHoldCredentials` accepts ends in one of these, or in digits after one. */
const ENDINGS = `key keys token tokens secret secrets pass password passwords passwd passphrase pwd auth authorization
  authorisation credential credentials cookie cookies jwt sig signature secretstring secretbinary keybase`;
const LETTERS = 4;
const [SPACE, STAR, QUOTE, APOSTROPHE, BACKSLASH] = [0x20, 0x2a, 0x22, 0x27, 0x5c];

/** The last letters of a word as one number, whatever their case. */
function endingAt(text: string, end: number, letters: number): number {
  let ending = 0;
  for (let at = end - letters; at < end; at++) ending = (ending << 5) | (text.charCodeAt(at) & 31);
  return ending;
}

const KNOWN = new Set(
  [...ENDINGS.split(/\s+/), ...NAME_SUFFIXES].map((word) =>
    endingAt(word, word.length, Math.min(word.length, LETTERS)),
  ),
);

/** Just past each separator that follows such an ending, in order. */
export function nameMarks(text: string): number[] {
  const marks: number[] = [];
  for (const separator of SEPARATORS) {
    for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, at + 1)) {
      // A comma counts only between two strings.
      if ((separator !== "," || text.charCodeAt(at - 1) === QUOTE) && followsEnding(text, at)) marks.push(at + 1);
    }
  }
  return marks.sort((a, b) => a - b);
}

function followsEnding(text: string, separator: number): boolean {
  let end = separator;
  while (text.charCodeAt(end - 1) === SPACE || text.charCodeAt(end - 1) === STAR) end--;
  if (text.charCodeAt(end - 1) === QUOTE || text.charCodeAt(end - 1) === APOSTROPHE) end--;
  while (text.charCodeAt(end - 1) === BACKSLASH) end--;
  const last = text.charCodeAt(end - 1);
  if (last >= 0x30 && last <= 0x39) return NUMBERED.test(text.slice(Math.max(0, end - 10), end));
  return KNOWN.has(endingAt(text, end, LETTERS)) || KNOWN.has(endingAt(text, end, LETTERS - 1));
}

const NUMBERED = /(?:key|ken|ret|ord|ass)(?:[_-]?v?\d{1,2}|_b(?:ase)?64)$/i;
