import { compareCodePoints, fromUtf8, isPlainObject } from "../util/index.js";
import { FormatError, type FormatErrorCode } from "./errors.js";
import { LIMITS } from "./limits.js";

/** What the canonical form (§2) can hold: JSON without numbers. */
export type Json = null | boolean | string | Json[] | { [key: string]: Json };

/** The canonical bytes of §2. Refuses numbers, lone surrogates and whatever JSON cannot hold. */
export function canonicalize(value: unknown): Uint8Array {
  return new CanonicalWriter(false).bytesOf(value).slice();
}

/** The canonical form as a string, whose UTF-8 is the canonical bytes. */
export function canonicalText(value: unknown): string {
  return fromUtf8(new CanonicalWriter(false).bytesOf(value));
}

/** Like `canonicalize`, but omits `undefined` members and replaces lone surrogates. For writing records. */
export function canonicalizeLeniently(value: unknown): Uint8Array {
  return new CanonicalWriter(true).bytesOf(value);
}

const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
/** Room for the record of a call that made no request. */
const FIRST_BYTES = 3072;
/** The runtime converts a longer string sooner than a loop can. */
const MOST_COPIED = 256;
const MOST_BYTES_PER_UNIT = 3;
const utf8 = new TextEncoder();

/** Writes straight to bytes. A record is hundreds of short strings, and joining those takes twice as long. */
class CanonicalWriter {
  readonly #isLenient: boolean;
  readonly #path: (string | number)[] = [];
  #bytes = new Uint8Array(FIRST_BYTES);
  #length = 0;

  constructor(isLenient: boolean) {
    this.#isLenient = isLenient;
  }

  bytesOf(value: unknown): Uint8Array {
    this.#value(value);
    return this.#bytes.subarray(0, this.#length);
  }

  #value(value: unknown): void {
    if (typeof value === "string") this.#string(value);
    else if (value === null || typeof value === "boolean") this.#text(String(value));
    else if (typeof value === "number" || typeof value === "bigint") {
      throw refusal("json-number", this.#path, `is a number. Write it as the decimal string "${value}"`);
    } else if (this.#path.length >= LIMITS.jsonDepth) {
      const problem = `nests deeper than ${LIMITS.jsonDepth} levels, or holds a cycle`;
      throw refusal("too-deep", this.#path.slice(0, 8), problem);
    } else if (Array.isArray(value)) this.#list(value);
    else if (isPlainObject(value)) this.#object(value);
    else
      throw refusal("not-json", this.#path, "is not a string, boolean, null, array or plain object. Convert it first");
  }

  #list(list: unknown[]): void {
    this.#byte(OPEN_LIST);
    for (let i = 0; i < list.length; i++) {
      if (i > 0) this.#byte(COMMA);
      this.#path.push(i);
      this.#value(list[i]);
      this.#path.pop();
    }
    this.#byte(CLOSE_LIST);
  }

  #object(object: Record<string, unknown>): void {
    this.#byte(OPEN_OBJECT);
    const start = this.#length;
    for (const key of sorted(Object.keys(object))) {
      const member = object[key];
      if (member === undefined && this.#isLenient) continue;
      if (this.#length > start) this.#byte(COMMA);
      this.#path.push(key);
      this.#string(key);
      this.#byte(COLON);
      this.#value(member);
      this.#path.pop();
    }
    this.#byte(CLOSE_OBJECT);
  }

  #string(text: string): void {
    if (text.length <= MOST_COPIED && this.#copyIfPlain(text)) return;
    if (!this.#isLenient && !text.isWellFormed())
      throw refusal(
        "lone-surrogate",
        this.#path,
        "holds a lone surrogate, which UTF-8 cannot encode. Use toWellFormed()",
      );
    this.#text(quoteText(text));
  }

  /** Writes a string that is printable ASCII and needs no escape, as nearly all of a record's are. */
  #copyIfPlain(text: string): boolean {
    const bytes = this.#roomFor(text.length + 2);
    let at = this.#length;
    bytes[at++] = QUOTE;
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      if (unit < 0x20 || unit > 0x7e || unit === QUOTE || unit === BACKSLASH) return false;
      bytes[at++] = unit;
    }
    bytes[at++] = QUOTE;
    this.#length = at;
    return true;
  }

  #text(text: string): void {
    const room = this.#roomFor(MOST_BYTES_PER_UNIT * text.length).subarray(this.#length);
    this.#length += utf8.encodeInto(text, room).written;
  }

  #byte(byte: number): void {
    this.#roomFor(1)[this.#length++] = byte;
  }

  #roomFor(more: number): Uint8Array {
    if (this.#length + more > this.#bytes.length) {
      const larger = new Uint8Array(2 * this.#bytes.length + more);
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    return this.#bytes;
  }
}

/** Insertion sort: a record's objects have few keys, and this takes a tenth off a stage's overhead against `sort`. */
function sorted(keys: string[]): string[] {
  if (keys.length > 32) return keys.sort(compareCodePoints);
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && compareCodePoints(keys[at - 1] as string, key) > 0; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

/** Matches a quote, a backslash or anything outside printable ASCII. */
const NOT_PLAIN = /[^ !#-[\]-~]/;

/** On well-formed text, JSON.stringify escapes exactly what Python's json.dumps(ensure_ascii=False) does. */
export function quoteText(text: string): string {
  return NOT_PLAIN.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

function refusal(code: FormatErrorCode, path: (string | number)[], problem: string): FormatError {
  const place = path.length > 0 ? `The value at ${JSON.stringify(path.join("."))}` : "The value";
  return new FormatError(code, `${place} ${problem}.`);
}
