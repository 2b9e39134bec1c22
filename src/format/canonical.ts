import { compareCodePoints, isPlainObject, toUtf8 } from "../util/index.js";
import { FormatError, type FormatErrorCode } from "./errors.js";
import { LIMITS } from "./limits.js";

/** What the canonical form (§2) can hold: JSON without numbers. */
export type Json = null | boolean | string | Json[] | { [key: string]: Json };

/** The canonical bytes of §2. Refuses numbers, lone surrogates and whatever JSON cannot hold. */
export function canonicalize(value: unknown): Uint8Array {
  return toUtf8(canonicalText(value));
}

/** The canonical form as a string, whose UTF-8 is the canonical bytes. */
export function canonicalText(value: unknown): string {
  return serialize(value, [], false);
}

/** Like `canonicalText`, but omits `undefined` members and replaces lone surrogates. For writing records. */
export function lenientCanonicalText(value: unknown): string {
  return serialize(value, [], true);
}

type Path = (string | number)[];

function serialize(value: unknown, path: Path, lenient: boolean): string {
  if (typeof value === "string") return quote(value, path, lenient);
  if (value === null || typeof value === "boolean") return String(value);
  if (typeof value === "number" || typeof value === "bigint") {
    throw refusal("json-number", path, `is a number. Write it as the decimal string "${value}"`);
  }
  if (path.length >= LIMITS.jsonDepth) {
    throw refusal("too-deep", path.slice(0, 8), `nests deeper than ${LIMITS.jsonDepth} levels, or holds a cycle`);
  }
  if (Array.isArray(value)) return serializeList(value, path, lenient);
  if (isPlainObject(value)) return serializeObject(value, path, lenient);
  throw refusal("not-json", path, "is not a string, boolean, null, array or plain object. Convert it first");
}

function serializeList(list: unknown[], path: Path, lenient: boolean): string {
  let text = "[";
  for (let i = 0; i < list.length; i++) {
    path.push(i);
    text += (i > 0 ? "," : "") + serialize(list[i], path, lenient);
    path.pop();
  }
  return `${text}]`;
}

function serializeObject(object: Record<string, unknown>, path: Path, lenient: boolean): string {
  let text = "";
  for (const key of sortedKeys(object, lenient)) {
    path.push(key);
    text += `${text ? "," : ""}${quote(key, path, lenient)}:${serialize(object[key], path, lenient)}`;
    path.pop();
  }
  return `{${text}}`;
}

/** Insertion sort: a record's objects have few keys, and this takes a tenth off a stage's overhead against `sort`. */
function sortedKeys(object: Record<string, unknown>, lenient: boolean): string[] {
  const keys = Object.keys(object).filter((key) => !lenient || object[key] !== undefined);
  if (keys.length > 32) return keys.sort(compareCodePoints);
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && compareCodePoints(keys[at - 1] as string, key) > 0; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

/** Matches a quote, a backslash or anything outside printable ASCII. Few strings of a record hold any. */
const NOT_PLAIN = /[^ !#-[\]-~]/;

function quote(text: string, path: Path, lenient: boolean): string {
  if (lenient || text.isWellFormed()) return quoteText(text);
  throw refusal("lone-surrogate", path, "holds a lone surrogate, which UTF-8 cannot encode. Use toWellFormed()");
}

/** On well-formed text, JSON.stringify escapes exactly what Python's json.dumps(ensure_ascii=False) does. */
export function quoteText(text: string): string {
  return NOT_PLAIN.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

function refusal(code: FormatErrorCode, path: Path, problem: string): FormatError {
  const place = path.length > 0 ? `The value at ${JSON.stringify(path.join("."))}` : "The value";
  return new FormatError(code, `${place} ${problem}.`);
}
