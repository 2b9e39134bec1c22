// Looking into a vendor's JSON, in which any member may be missing or of another type.
import { groupBy, isPlainObject } from "../../util/index.js";

export function at(json: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (isPlainObject(value) ? value[key] : undefined), json);
}

export function list(json: unknown): unknown[] {
  return Array.isArray(json) ? json : [];
}

/** A string that is not empty. Vendors send `""` for what they do not know yet. */
export function string(json: unknown): string | undefined {
  return typeof json === "string" && json !== "" ? json : undefined;
}

export function number(json: unknown): number | undefined {
  return typeof json === "number" && Number.isFinite(json) ? json : undefined;
}

/** The sum of the numbers among `values`, or `undefined` if there are none. */
export function sum(values: readonly unknown[]): number | undefined {
  const numbers = values.flatMap((value) => number(value) ?? []);
  return numbers.length > 0 ? numbers.reduce((a, b) => a + b) : undefined;
}

/** The member at `path` in the last part that has it. */
export function latest(parts: readonly unknown[], ...path: string[]): unknown {
  return parts.map((part) => at(part, ...path)).findLast((value) => value != null && value !== "");
}

/** Spelled out, which lets the engine skip through a text, and so rule most out quickly. */
const SIXTEEN_DIGITS = /\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d/;

/** `undefined` for invalid JSON. An integer too large for a double keeps its digits, where `JSON.rawJSON` exists. */
export function parseJson(text: string): unknown {
  try {
    const hasLongNumber = SIXTEEN_DIGITS.test(text) && /(^|[:,[])\s*-?\d{16}/.test(text);
    return JSON.parse(text, hasLongNumber ? keepDigits : undefined);
  } catch {
    return undefined;
  }
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const isRounded = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded && context ? Reflect.get(JSON, "rawJSON")(context.source) : value;
}

/** The last result of `pick` that is defined. In a stream, a later event overrides an earlier one. */
export function last<T>(parts: readonly unknown[], pick: (part: unknown) => T | undefined): T | undefined {
  return parts.map(pick).findLast((value) => value !== undefined);
}

/** The strings among `pieces`, end to end. */
export function joined(pieces: readonly unknown[]): string | undefined {
  return string(pieces.filter((piece) => typeof piece === "string").join(""));
}

/** The parts that share a key, in order of each key's first appearance. */
export function groupsBy(parts: readonly unknown[], keyOf: (part: unknown) => unknown): unknown[][] {
  return [...groupBy(parts, keyOf).values()];
}

export function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

export function asText(json: unknown): string {
  return typeof json === "string" ? json : (JSON.stringify(json) ?? "");
}
