// Finds many texts (needles) in bytes, at a cost for each byte that does not grow with their number. Secrets and
// withheld texts are both searched for with it, by each run and by the whole process.
import type { Span } from "../format/index.js";
import { latin1, mergeSpans } from "./spans.js";
import { secretSpellings } from "./spellings.js";

const GRAM = 4;
const MAX_ANCHOR = 12;
const FREE_COMPARISONS = 2 ** 22;
const COMPARISONS_PER_BYTE = 32;
/** More needles under one anchor would slow the search. */
const MAX_CROWD = 8;
/** Where the bytes end in the middle of a needle, it is found if at least this many of its bytes are there. */
const OPENING = 8;

interface Needle {
  /** Its UTF-8, one character for each byte. */
  bytes: string;
  /** Where its anchor begins. */
  offset: number;
  hash: number;
  uses: number;
}

export class Matcher {
  /** No match is longer, in bytes. */
  longest = 0;
  readonly #needles = new Map<string, Needle>();
  /** By the width of their anchors. */
  readonly #indexes = new Map<number, AnchorIndex>();
  /** Too short to index. Each costs a search of its own. */
  readonly #tiny = new Set<string>();
  readonly #byOpening = new Map<string, string[]>();

  /**
   * Always adds the text. Returns false if it is so repetitive, or so like others, that many of its kind would slow
   * the search. A text that was added twice must be deleted twice.
   */
  add(text: string): boolean {
    const utf8 = Buffer.from(text);
    const bytes = latin1(utf8);
    const needle = this.#needles.get(bytes) ?? { bytes, offset: 0, hash: 0, uses: 0 };
    if (needle.uses++ > 0) return true;
    this.#needles.set(bytes, needle);
    this.longest = Math.max(this.longest, bytes.length);
    if (bytes.length > OPENING) {
      const opening = bytes.slice(0, OPENING);
      const alike = this.#byOpening.get(opening);
      if (alike) alike.push(bytes);
      else this.#byOpening.set(opening, [bytes]);
    }
    if (bytes.length >= GRAM) return this.#indexFor(bytes).add(needle, viewOf(utf8));
    this.#tiny.add(bytes);
    return false;
  }

  delete(text: string): void {
    const bytes = latin1(Buffer.from(text));
    const needle = this.#needles.get(bytes);
    if (needle === undefined || --needle.uses > 0) return;
    this.#needles.delete(bytes);
    const opening = bytes.slice(0, OPENING);
    if (bytes.length > OPENING) removeFrom(this.#byOpening, opening, bytes);
    if (!this.#tiny.delete(bytes)) this.#indexFor(bytes).delete(needle);
  }

  /** Adds the text as it may be written in JSON, a URL, XML or base64. Returns false if `add` does for any of these. */
  addSpellings(text: string): boolean {
    return !secretSpellings(text)
      .map((spelling) => this.add(spelling))
      .includes(false);
  }

  deleteSpellings(text: string): void {
    for (const spelling of secretSpellings(text)) this.delete(spelling);
  }

  /** The matches in order, merged where they overlap. `brokenOff`: the bytes may end in the middle of a needle. */
  find(haystack: Uint8Array, brokenOff = false): Span[] {
    const found = this.occurrences(haystack);
    const start = brokenOff ? this.#unfinishedAt(haystack) : undefined;
    if (start !== undefined) found.push({ start, end: haystack.length });
    return found.length > 1 ? mergeSpans(found) : found;
  }

  /** The matches, unsorted and unmerged. */
  occurrences(haystack: Uint8Array): Span[] {
    const found: Span[] = [];
    if (this.#needles.size === 0) return found;
    const view = viewOf(haystack);
    for (const index of this.#indexes.values()) index.search(view, found);
    const text = this.#tiny.size > 0 ? latin1(haystack) : "";
    for (const needle of this.#tiny) {
      for (let start = text.indexOf(needle); start >= 0; start = text.indexOf(needle, start + 1)) {
        found.push({ start, end: start + needle.length });
      }
    }
    return found;
  }

  #unfinishedAt(haystack: Uint8Array): number | undefined {
    const tail = latin1(haystack.subarray(Math.max(0, haystack.length - this.longest)));
    for (let at = 0; at + OPENING <= tail.length; at++) {
      for (const needle of this.#byOpening.get(tail.slice(at, at + OPENING)) ?? []) {
        if (needle.startsWith(tail.slice(at))) return haystack.length - tail.length + at;
      }
    }
    return undefined;
  }

  #indexFor({ length }: string): AnchorIndex {
    const width = Math.min(length, MAX_ANCHOR);
    const index = this.#indexes.get(width) ?? new AnchorIndex(width);
    this.#indexes.set(width, index);
    return index;
  }
}

/**
 * Each needle is filed under an anchor: the `width` bytes of it that the fewest others are filed under, so needles
 * that begin or end alike do not crowd. Every 4-gram of an anchor is in a filter, so probing the haystack at every
 * `stride`th position meets each occurrence.
 */
class AnchorIndex {
  readonly #width: number;
  readonly #stride: number;
  readonly #byAnchor = new Map<number, Needle[]>();
  /** A Bloom filter of anchors and their grams. Each sets two bits of one word, so a probe is one read. */
  #filter = new Int32Array(256);
  /** How many keys the filter holds. Those of deleted needles count until it is rebuilt. */
  #marks = 0;

  constructor(width: number) {
    this.#width = width;
    this.#stride = width - GRAM + 1;
  }

  add(needle: Needle, view: DataView): boolean {
    let least = Number.POSITIVE_INFINITY;
    for (let offset = view.byteLength - this.#width; offset >= 0 && least > 0; offset--) {
      const hash = this.#hashAt(view, offset);
      const crowd = this.#byAnchor.get(hash)?.length ?? 0;
      if (crowd < least) [least, needle.offset, needle.hash] = [crowd, offset, hash];
    }
    if (this.#marks >= this.#filter.length) this.#renewFilter();
    const crowd = this.#byAnchor.get(needle.hash) ?? [];
    crowd.push(needle);
    this.#byAnchor.set(needle.hash, crowd);
    this.#mark(needle);
    const anchor = this.#anchorOf(needle);
    return least < MAX_CROWD && needle.bytes.indexOf(anchor) === needle.bytes.lastIndexOf(anchor);
  }

  delete(needle: Needle): void {
    removeFrom(this.#byAnchor, needle.hash, needle);
  }

  /** The work is bounded. Bytes that are crafted to exceed the bound count as one match, so all of them are cut. */
  search(view: DataView, found: Span[]): void {
    if (this.#byAnchor.size === 0) return;
    let allowance = FREE_COMPARISONS + COMPARISONS_PER_BYTE * view.byteLength;
    const [filter, stride, last] = [this.#filter, this.#stride, view.byteLength - this.#width];
    for (let hit = nextHit(view, filter, 0, stride); hit >= 0; hit = nextHit(view, filter, hit + stride, stride)) {
      for (let at = Math.max(0, hit - stride + 1); at <= hit && at <= last; at++) {
        const hash = this.#hashAt(view, at);
        if (!isMarked(filter, hash)) continue;
        for (const { bytes, offset } of this.#byAnchor.get(hash) ?? []) {
          const alike = lengthAlike(view, at - offset, bytes);
          if (alike === bytes.length) found.push({ start: at - offset, end: at - offset + alike });
          allowance -= alike + 1;
        }
        if (allowance < 0) {
          found.push({ start: 0, end: view.byteLength });
          return;
        }
      }
    }
  }

  #anchorOf({ bytes, offset }: Needle): string {
    return bytes.slice(offset, offset + this.#width);
  }

  /** Three reads cover an anchor of any width. The result has 30 bits, which a Map holds without boxing. */
  #hashAt(view: DataView, at: number): number {
    const last = this.#width - GRAM;
    const front = mix(view.getInt32(at, true)) ^ view.getInt32(at + (last >> 1), true);
    return mix(mix(front) ^ view.getInt32(at + last, true)) >>> 2;
  }

  #mark(needle: Needle): void {
    const anchor = Buffer.from(this.#anchorOf(needle), "latin1");
    for (let at = 0; at < this.#stride; at++) setMark(this.#filter, anchor.readInt32LE(at));
    setMark(this.#filter, needle.hash);
    this.#marks += this.#stride + 1;
  }

  /** With at least a word for each mark, about one probe in a hundred is a false hit. */
  #renewFilter(): void {
    const needles = [...this.#byAnchor.values()].flat();
    const marks = needles.length * (this.#stride + 1);
    this.#filter = new Int32Array(2 ** Math.ceil(Math.log2(Math.max(256, 1.5 * marks))));
    this.#marks = 0;
    for (const needle of needles) this.#mark(needle);
  }
}

/** A function of its own, so that V8 optimises this loop well: every stored byte passes through it. */
function nextHit(view: DataView, filter: Int32Array, from: number, stride: number): number {
  for (let at = from, last = view.byteLength - GRAM; at <= last; at += stride) {
    if (isMarked(filter, view.getInt32(at, true))) return at;
  }
  return -1;
}

function isMarked(filter: Int32Array, key: number): boolean {
  const hash = mix(key);
  const bits = bitsOf(hash);
  return ((filter[hash & (filter.length - 1)] as number) & bits) === bits;
}

function setMark(filter: Int32Array, key: number): void {
  const hash = mix(key);
  const word = hash & (filter.length - 1);
  filter[word] = (filter[word] as number) | bitsOf(hash);
}

function bitsOf(hash: number): number {
  return (1 << (hash >>> 27)) | (1 << (hash >>> 22));
}

function mix(value: number): number {
  const product = Math.imul(value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function lengthAlike(view: DataView, start: number, bytes: string): number {
  if (start < 0 || start + bytes.length > view.byteLength) return 0;
  let length = 0;
  while (length < bytes.length && view.getUint8(start + length) === bytes.charCodeAt(length)) length++;
  return length;
}

function removeFrom<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key) ?? [];
  list.splice(list.indexOf(item), 1);
  if (list.length === 0) lists.delete(key);
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
