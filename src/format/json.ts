// Parses untrusted JSON, and checks that it is in canonical form (§2). One scan of the bytes does that several times as
// fast as serialising the value again, and enforces the limits before `JSON.parse` starts.

import { compareCodePoints, fromUtf8 } from "../util/index.js";
import type { Fault } from "./fault.js";
import { LIMITS } from "./limits.js";

export interface ParsedJson {
  /** Absent if the bytes are not JSON, are past a limit, or could be read in two ways. */
  value?: unknown;
  fault?: Fault;
}

/** The most values in one file, where a list or an object counts twice. Far more than any record needs. */
const MOST_PARTS = 16_000_000;

const TOO_MANY: Fault = { code: "too-large", detail: `holds more than ${MOST_PARTS} values` };
const TOO_DEEP: Fault = { code: "too-deep", detail: `nests deeper than ${LIMITS.jsonDepth} levels` };

const [QUOTE, BACKSLASH, COLON, COMMA, MINUS, SPACE] = [34, 92, 58, 44, 45, 32];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];
const SHORTEST_ESCAPE = /^(["\\bfnrt]|u00(0[0-7bef]|1[0-9a-f]))/;

export function parseEvidence(bytes: Uint8Array): ParsedJson {
  const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  const json = marked ? bytes.subarray(3) : bytes;
  const scanned = scan(json);
  if (scanned.refusal) return { fault: scanned.refusal };
  let text: string | undefined;
  let value: unknown;
  try {
    text = fromUtf8(json);
    value = JSON.parse(text);
  } catch {
    return { fault: text === undefined ? notUtf8(bytes) : { code: "bad-json", detail: "is not valid JSON" } };
  }
  if (scanned.fault && scanned.keys !== countKeys(value)) {
    return { fault: { code: "duplicate-key", detail: "has the same key twice in one object, so readers may differ" } };
  }
  if (!marked) return { value, fault: scanned.fault };
  return { value, fault: { code: "byte-order-mark", detail: "starts with a byte-order mark, as some editors add" } };
}

function notUtf8(bytes: Uint8Array): Fault {
  const utf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  return { code: "bad-utf8", detail: utf16 ? "was saved as UTF-16, not UTF-8" : "is not valid UTF-8" };
}

interface Scan {
  keys: number;
  fault?: Fault;
  refusal?: Fault;
}

// For each open object, where its latest key starts and ends.
const keyStarts = new Int32Array(LIMITS.jsonDepth + 1);
const keyEnds = new Int32Array(LIMITS.jsonDepth + 1);

/** Finds departures from canonical form. It checks no grammar, so its findings count only if `JSON.parse` succeeds. */
function scan(bytes: Uint8Array): Scan {
  let depth = 0;
  let keys = 0;
  let parts = 0;
  let fault: Fault | undefined;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      const start = ++at;
      for (; at < bytes.length; at++) {
        const inner = bytes[at];
        if (inner === QUOTE) break;
        if (inner === BACKSLASH && !isShortestEscape(bytes, ++at)) fault ??= notCanonical("a needless escape", at - 1);
      }
      if (bytes[at + 1] !== COLON) continue;
      if (!fault && !followsLatestKey(bytes, depth, start, at)) fault = notCanonical("a key out of order", start - 1);
      keyStarts[depth] = start;
      keyEnds[depth] = at;
    } else if (byte === COLON) keys++;
    else if (byte === COMMA) parts++;
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      if (++depth > LIMITS.jsonDepth) return { keys, refusal: TOO_DEEP };
      parts++;
      keyStarts[depth] = 0;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth = Math.max(depth - 1, 0);
    else if (byte <= SPACE) fault ??= whitespace(bytes, at);
    else if (byte === MINUS || (byte >= 48 && byte <= 57)) {
      fault ??= { code: "json-number", detail: `has a JSON number at byte ${at}, where §2 wants a decimal string` };
    }
  }
  return { keys, fault, refusal: parts > MOST_PARTS ? TOO_MANY : undefined };
}

function isShortestEscape(bytes: Uint8Array, at: number): boolean {
  const common = bytes[at] === QUOTE || bytes[at] === 110 || bytes[at] === 114 || bytes[at] === BACKSLASH;
  return common || SHORTEST_ESCAPE.test(String.fromCharCode(...bytes.subarray(at, at + 5)));
}

/** Whether this key sorts after the previous one. UTF-8 bytes sort by code point, so only escaped keys are decoded. */
function followsLatestKey(bytes: Uint8Array, depth: number, start: number, end: number): boolean {
  const before = keyStarts[depth] as number;
  if (before === 0) return true;
  const beforeEnd = keyEnds[depth] as number;
  for (let a = before, b = start; a < beforeEnd && b < end; a++, b++) {
    const x = bytes[a] as number;
    const y = bytes[b] as number;
    if (x === BACKSLASH || y === BACKSLASH) {
      return compareCodePoints(keyAt(bytes, before, beforeEnd), keyAt(bytes, start, end)) < 0;
    }
    if (x !== y) return x < y;
  }
  return beforeEnd - before < end - start;
}

function keyAt(bytes: Uint8Array, start: number, end: number): string {
  try {
    return JSON.parse(fromUtf8(bytes.subarray(start - 1, end + 1)));
  } catch {
    return ""; // The whole text will fail to parse too.
  }
}

function whitespace(bytes: Uint8Array, at: number): Fault {
  return bytes.subarray(at).every((byte) => byte === 10 || byte === 13)
    ? { code: "final-newline", detail: "ends in a line break, as editors add on saving; §2 allows none" }
    : notCanonical("whitespace", at);
}

function notCanonical(found: string, at: number): Fault {
  return { code: "not-canonical", detail: `is not in canonical form: it has ${found} at byte ${at}` };
}

function countKeys(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const parts = Object.values(value);
  return parts.reduce((keys: number, part) => keys + countKeys(part), Array.isArray(value) ? 0 : parts.length);
}
