// The three ways in which two folded texts can match, each found in time that is linear in the text.
import type { Span } from "../../format/index.js";

/** Texts that share this many characters in a row have a passage in common. */
export const PASSAGE_LENGTH = 32;
export const MIN_STRING_LENGTH = 6;

/** Random, so that no text can be made to collide. Every hit is compared, so no result depends on it. */
const BASE = (Math.random() * 2 ** 32) | 0x10001;
const LEAVING = Array.from({ length: PASSAGE_LENGTH }).reduce<number>((power) => Math.imul(power, BASE), 1);
const spread = (hash: number, bits: number): number => Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) >>> (32 - bits);
const bitsFor = (slots: number): number => Math.max(8, Math.ceil(Math.log2(slots + 1)));

export interface OwnedSpan extends Span {
  owner: number;
}

/** Each passage of 32 characters, with the owner that had it first. A hash table over a rolling hash. */
export class PassageIndex {
  readonly #characters: Uint16Array;
  /** For the passage that starts at each position. */
  readonly #hashes: Int32Array;
  readonly #owners: Int32Array;
  /** A position plus 1, or 0 for an empty slot. */
  readonly #slots: Int32Array;
  readonly #bits: number;
  readonly #starts = new Map<string, number>();
  #length = 0;

  /** `capacity` is the total length of the distinct texts that will be added. */
  constructor(capacity: number) {
    this.#characters = new Uint16Array(capacity);
    this.#hashes = new Int32Array(capacity);
    this.#owners = new Int32Array(capacity);
    this.#bits = bitsFor(capacity * 1.5);
    this.#slots = new Int32Array(2 ** this.#bits);
  }

  /** Gives the parts of `text` that others own. `owner` gets the rest, and the passages of any owner that `yields`. */
  add(text: string, owner: number, yields: (other: number) => boolean): OwnedSpan[] {
    if (text.length < PASSAGE_LENGTH) return [];
    const [characters, hashes, owners, slots] = [this.#characters, this.#hashes, this.#owners, this.#slots];
    const [bits, mask, base] = [this.#bits, slots.length - 1, this.#store(text)];
    const spans: OwnedSpan[] = [];
    let last: OwnedSpan | undefined;
    let previous = -2;
    for (let start = 0; start + PASSAGE_LENGTH <= text.length; start++) {
      const here = base + start;
      const hash = hashes[here] as number;
      let slot = spread(hash, bits);
      let there = (slots[slot] as number) - 1;
      for (; there >= 0; there = (slots[slot] as number) - 1) {
        if (hashes[there] === hash) {
          // If the passage before this one matched too, only the last character is new.
          let same = there === previous + 1 ? PASSAGE_LENGTH - 1 : 0;
          while (same < PASSAGE_LENGTH && characters[there + same] === characters[here + same]) same++;
          if (same === PASSAGE_LENGTH) break;
        }
        slot = (slot + 1) & mask;
      }
      previous = there < 0 ? -2 : there;
      if (there < 0) {
        slots[slot] = here + 1;
        owners[here] = owner;
        continue;
      }
      const other = owners[there] as number;
      const end = start + PASSAGE_LENGTH;
      if (other === owner) continue;
      if (last?.owner === other && last.end >= start) last.end = end;
      else if (yields(other)) owners[there] = owner;
      else {
        last = { start, end, owner: other };
        spans.push(last);
      }
    }
    return spans;
  }

  #store(text: string): number {
    const known = this.#starts.get(text);
    if (known !== undefined) return known;
    const [characters, hashes, base] = [this.#characters, this.#hashes, this.#length];
    for (let i = 0, hash = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      characters[base + i] = code;
      hash = (Math.imul(hash, BASE) + code) | 0;
      if (i >= PASSAGE_LENGTH) hash = (hash - Math.imul(characters[base + i - PASSAGE_LENGTH] as number, LEAVING)) | 0;
      if (i >= PASSAGE_LENGTH - 1) hashes[base + i - PASSAGE_LENGTH + 1] = hash;
    }
    this.#length += text.length;
    this.#starts.set(text, base);
    return base;
  }
}

export interface KeyedSpan extends Span {
  key: string;
}

/** Whether a string is too short to hold a passage, and yet counts where it lies whole in another. */
export function isShortString(text: string): boolean {
  return text.length >= MIN_STRING_LENGTH && text.length < PASSAGE_LENGTH && /[\p{Nd} ]/u.test(text);
}

/** Finds a set of short strings in other texts, at word boundaries. */
export class ShortStrings {
  readonly #strings: ReadonlySet<string>;
  /** By the hash of each start of a string: 1, or 3 where it is a whole string. Most searches end after a few steps. */
  readonly #filter: Uint8Array;
  readonly #bits: number;

  constructor(strings: ReadonlySet<string>) {
    this.#strings = strings;
    this.#bits = Math.min(28, bitsFor(strings.size * 256));
    this.#filter = new Uint8Array(2 ** this.#bits);
    for (const text of strings) {
      for (let i = 0, hash = 0; i < text.length; i++) {
        hash = (Math.imul(hash, BASE) + text.charCodeAt(i)) | 0;
        const slot = spread(hash, this.#bits);
        this.#filter[slot] = (this.#filter[slot] as number) | (i === text.length - 1 ? 3 : 1);
      }
    }
  }

  in(text: string): KeyedSpan[] {
    const [found, filter, bits] = [[] as KeyedSpan[], this.#filter, this.#bits];
    for (let start = 0; start + MIN_STRING_LENGTH <= text.length; start++) {
      if (!isWordBoundary(text, start)) continue;
      const limit = Math.min(text.length, start + PASSAGE_LENGTH - 1);
      for (let end = start + 1, hash = 0; end <= limit; end++) {
        hash = (Math.imul(hash, BASE) + text.charCodeAt(end - 1)) | 0;
        const mark = filter[spread(hash, bits)];
        if (mark === 0) break;
        const key = mark === 3 && isWordBoundary(text, end) && text.slice(start, end);
        if (key && this.#strings.has(key)) found.push({ start, end, key });
      }
    }
    return found;
  }
}

/** Scripts that put no space between words have a boundary at every character. */
const WORD_CHARACTER = /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}]/u;

function isInWord(code: number): boolean {
  if (code < 128) return (code >= 97 && code <= 122) || (code >= 48 && code <= 57);
  return WORD_CHARACTER.test(String.fromCharCode(code));
}

export function isWordBoundary(text: string, at: number): boolean {
  return at === 0 || at === text.length || !isInWord(text.charCodeAt(at - 1)) || !isInWord(text.charCodeAt(at));
}

const LETTER = String.raw`a-z\d\u00c0-\u052f`;
/** An underscore before an address is Markdown's emphasis. */
const EMAIL = new RegExp(
  `(?<![${LETTER}])[${LETTER}][${LETTER}_.%+-]{0,63}@[${LETTER}-]{1,63}(?:\\.[${LETTER}-]{1,63}){1,8}`,
  "g",
);
const URL_PATTERN = /(?:\b[a-z][a-z\d+]{1,15}:\/\/|\bwww\.)[^\s"'`<>()[\]{}|\u2018-\u201f\u3000-\u303f]{3,2048}/g;
const IBAN = /\b[a-z]{2}\d\d ?[a-z\d]{4}(?: ?(?=[a-z]{0,3}\d)[a-z\d]{4}){1,6}(?: ?(?=[a-z]{0,2}\d)[a-z\d]{1,3})?\b/g;
const DIGITS = /(?<!\d\.?)\d{8,34}(?!\d)/g;
/** Such as a card's number. A date is no account. */
const GROUPED_DIGITS = /(?<!\d[ .:-]?)(?!\d{4}-\d\d-\d\d\b|\d\d-\d\d-\d{4}\b)\d{2,6}([ -])\d{2,8}(?:\1\d{2,8}){0,6}\b/g;

/** The e-mail addresses, URLs and account numbers in a text. Equal ones have equal keys. */
export function addressesIn(text: string): KeyedSpan[] {
  const found: KeyedSpan[] = [];
  function find(pattern: RegExp, keyOf: (match: string) => string, minLength = 0): void {
    for (const { 0: match, index: start } of text.matchAll(pattern)) {
      let length = match.length;
      while (".,;:!?*_-/".includes(match.charAt(length - 1)) && length > 0) length--;
      const key = keyOf(match.slice(0, length));
      if (key.length >= minLength) found.push({ start, end: start + length, key });
    }
  }
  const ungrouped = (number: string): string => number.replace(/[ -]/g, "");
  if (text.includes("@")) find(EMAIL, String);
  if (text.includes("://") || text.includes("www.")) find(URL_PATTERN, (url) => url.replace(/^https?:\/\//, ""));
  if (/\d\d/.test(text)) {
    find(IBAN, ungrouped, 15);
    find(DIGITS, String);
    find(GROUPED_DIGITS, ungrouped, 10);
  }
  return found;
}
