// Readable differences between two values, at a bounded cost and size.
import { isUtf8 } from "node:buffer";
import { inspect, isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { fromUtf8, isPlainObject } from "../util/index.js";

/** One place at which two values differ, with what stood there in each. */
export interface Change {
  /** Such as `result.hits[2].text`, with `:12` for a line of text. */
  path: string;
  /** Short renderings. `before` is absent for what was added, `after` for what was removed. */
  before?: string;
  after?: string;
}

/** Past this many, a last change with neither side says that there are more. */
export const MAX_CHANGES = 20;
const SHOWN = 160;
const CONTEXT = 30;
/** Past either limit, lists are compared position by position. */
const ALIGNMENT = { maxEditLength: 500, timeout: 250 };

/** The texts that a change shows excerpts of. */
const wholeSides = new WeakMap<Change, [string, string]>();

function withWholeSides(change: Change, before: string, after: string): Change {
  wholeSides.set(change, [before, after]);
  return change;
}

/** Both sides in full. `undefined` if one is absent, or is known only in part. */
export function wholeSidesOf(change: Change): [before: string, after: string] | undefined {
  const { before, after } = change;
  const isShownWhole =
    before !== undefined && after !== undefined && !/…|\.\.\. \d+ more|\[(Object|Array)\]/.test(before + after);
  return wholeSides.get(change) ?? (isShownWhole ? [before, after] : undefined);
}

/** Empty only if the values are equal. They are plain data: see `compareValues`. */
export function changesBetween(path: string, before: unknown, after: unknown): Change[] {
  const changes: Change[] = [];
  for (const change of walk(path, before, after)) {
    if (changes.length === MAX_CHANGES) return [...changes, { path }];
    changes.push(change);
  }
  return changes;
}

function* walk(path: string, a: unknown, b: unknown): Generator<Change> {
  if (Object.is(a, b)) return;
  if (typeof a === "string" && typeof b === "string") yield* walkText(path, a, b);
  else if (a instanceof Uint8Array && b instanceof Uint8Array) yield* walkBytes(path, a, b);
  else if (Array.isArray(a) && Array.isArray(b)) yield* walkList(path, a, b);
  else if (isPlainObject(a) && isPlainObject(b)) yield* walkObject(path, a, b);
  else if (!isDeepStrictEqual(a, b)) yield { path, before: render(a), after: render(b) };
}

function* walkObject(path: string, a: Record<string, unknown>, b: Record<string, unknown>): Generator<Change> {
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    const inner = memberPath(path, key);
    if (!Object.hasOwn(a, key)) yield { path: inner, after: render(b[key]) };
    else if (!Object.hasOwn(b, key)) yield { path: inner, before: render(a[key]) };
    else yield* walk(inner, a[key], b[key]);
  }
}

export function memberPath(path: string, key: string): string {
  return /^[\w$#-]+$/.test(key) ? `${path}${path && "."}${key}` : `${path}[${render(key)}]`;
}

const NAMING_FIELDS = ["name", "path", "file", "filename", "id", "source", "title"];

/** A name to show in place of a list item's index, such as a document's title. */
function nameOf(item: unknown): string | undefined {
  if (!isPlainObject(item)) return undefined;
  const name = NAMING_FIELDS.map((field) => item[field]).find((value) => typeof value === "string");
  return name !== undefined && name.length <= 80 ? name : undefined;
}

function* walkList(path: string, a: unknown[], b: unknown[]): Generator<Change> {
  if (a.length !== b.length) yield { path: `${path}.length`, before: String(a.length), after: String(b.length) };
  const same = (x: unknown, y: unknown): boolean =>
    nameOf(x) === undefined ? isDeepStrictEqual(x, y) : nameOf(x) === nameOf(y);
  for (const block of aligned(a, b, same)) {
    for (let i = 0; i < Math.max(block.removed, block.added); i++) {
      const [x, y] = [a[block.inA + i], b[block.inB + i]];
      const name = nameOf(x) === nameOf(y) ? nameOf(x) : undefined;
      if (i >= block.added) yield { path: `${path}[${nameOf(x) ?? block.inA + i}]`, before: render(x) };
      else if (i >= block.removed) yield { path: `${path}[${nameOf(y) ?? block.inB + i}]`, after: render(y) };
      else if (!Object.is(x, y)) yield* walk(`${path}[${name ?? block.inA + i}]`, x, y);
    }
  }
}

/** A range of `a` that is replaced by a range of `b`. Items that `same` matched form blocks too, of equal lengths. */
interface Block {
  inA: number;
  inB: number;
  removed: number;
  added: number;
}

function* aligned<T>(a: T[], b: T[], same?: (x: T, y: T) => boolean): Generator<Block> {
  const parts = diffArrays(a, b, { ...ALIGNMENT, comparator: same });
  let block: Block = { inA: 0, inB: 0, removed: parts ? 0 : a.length, added: parts ? 0 : b.length };
  for (const { added, removed, count } of parts ?? []) {
    if (removed) block.removed += count;
    else if (added) block.added += count;
    else {
      const [inA, inB] = [block.inA + block.removed, block.inB + block.added];
      yield block;
      if (same) yield { inA, inB, removed: count, added: count };
      block = { inA: inA + count, inB: inB + count, removed: 0, added: 0 };
    }
  }
  yield block;
}

function* walkText(path: string, a: string, b: string): Generator<Change> {
  const [x, y] = [parsedJson(a), parsedJson(b)];
  if (x !== undefined && y !== undefined && !isDeepStrictEqual(x, y)) return yield* walk(path, x, y);
  const [linesA, linesB] = [a.split("\n"), b.split("\n")];
  if (linesA.length === 1 && linesB.length === 1) return yield withWholeSides({ path, ...excerpts(a, b) }, a, b);
  for (const { inA, inB, removed, added } of aligned(linesA, linesB)) {
    if (removed + added === 0) continue;
    const before = linesA.slice(inA, inA + removed).join("\n");
    const after = linesB.slice(inB, inB + added).join("\n");
    const sides = excerpts(before, after);
    const change = {
      path: `${path}:${inA + 1}`,
      ...(removed && { before: sides.before }),
      ...(added && { after: sides.after }),
    };
    yield withWholeSides(change, before, after);
  }
}

const MAX_JSON_DEPTH = 200;
/** An id of 64 bits is read as text, since two of them may round to one number. */
const LONG_NUMBER = /([:,[] ?)(-?\d{16,})(?=\s*[,\]}])/g;

/** Parses text that is a JSON object or list. `undefined` for any other text. */
export function parsedJson(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value: object = JSON.parse(text.replace(LONG_NUMBER, '$1"$2"'));
    return isShallow(value, MAX_JSON_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}

/** The part in which two texts differ, with a little context on each side. */
function excerpts(a: string, b: string): { before: string; after: string } {
  const shortest = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shortest && a[start] === b[start]) start++;
  while (end < shortest - start && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  const whole = Math.max(a.length, b.length) <= SHOWN / 2;
  const from = whole ? 0 : Math.max(0, start - CONTEXT);
  const excerpt = (text: string): string => {
    const to = whole ? text.length : Math.min(text.length - end + CONTEXT, from + SHOWN);
    return `${from > 0 ? "…" : ""}${JSON.stringify(text.slice(from, to))}${to < text.length ? "…" : ""}`;
  };
  return { before: excerpt(a), after: excerpt(b) };
}

export function textOf(bytes: Uint8Array): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0) ? fromUtf8(bytes) : undefined;
}

function* walkBytes(path: string, a: Uint8Array, b: Uint8Array): Generator<Change> {
  if (Buffer.compare(a, b) === 0) return;
  const [x, y] = [textOf(a), textOf(b)];
  if (x !== undefined && y !== undefined) return yield* walkText(path, x, y);
  let at = 0;
  while (a[at] === b[at]) at++;
  const side = (bytes: Uint8Array): string =>
    `${Buffer.from(bytes.subarray(at, at + 8)).toString("hex") || "the end"} (of ${bytes.length} bytes)`;
  yield { path: `${path} at byte ${at}`, before: side(a), after: side(b) };
}

export function render(value: unknown): string {
  const text =
    typeof value === "string"
      ? JSON.stringify(value.slice(0, SHOWN))
      : inspect(value, { depth: 2, breakLength: Infinity, compact: true, maxArrayLength: 8, maxStringLength: 60 });
  return text.length > SHOWN ? `${text.slice(0, SHOWN)}…` : text;
}
