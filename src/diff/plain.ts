// Turns Maps, Sets, class instances and the like into lists and plain objects, which `changesBetween` can compare.
import { decodedBlob, decodedClassName } from "../format/index.js";
import type { StageFilter } from "./ignore.js";
import { type Data, withoutVendorFields } from "./vendor-fields.js";

/** The keys that mark a type here. An application's key of such a name gets one more `$`: `{ $set: [1] }` is no Set. */
const TYPE_KEYS = /^\$+(class|url|regexp|date|set|map|value)$/;

export const escapedKey = (key: string): string => (TYPE_KEYS.test(key) ? `$${key}` : key);

/** Converts the outermost level only. Some differences of type are dropped on purpose: `diff` lists them. */
export function plainLevel(value: object, vendors?: StageFilter): unknown[] | Data | Uint8Array | Date {
  if (Array.isArray(value) || value instanceof Uint8Array) return value;
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? { $date: "invalid" } : new Date(value);
  if (value instanceof RegExp) return { $regexp: RegExp.prototype.toString.call(value) };
  if (value instanceof URL) return { $url: value.href };
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (value instanceof DataView) return new Uint8Array(value.buffer);
  if (ArrayBuffer.isView(value)) return Array.from(value as Float64Array);
  if (value instanceof Set) return { $set: [...Set.prototype.values.call(value)] };
  if (value instanceof Map) {
    const pairs = [...Map.prototype.entries.call(value)];
    return { $map: pairs.every(([key]) => typeof key === "string") ? Object.fromEntries(pairs) : pairs };
  }
  const object = decodedBlob(value) ?? value;
  const $class = decodedClassName(object);
  const fields = Object.entries(vendors ? withoutVendorFields(object as Data, vendors) : object);
  return {
    ...($class !== undefined && { $class }),
    ...Object.fromEntries(fields.map(([key, held]) => [escapedKey(key), held])),
  };
}

/** One or two characters, or three that are no word. */
const MINIFIED = /^(.{0,2}|(?![A-Z][a-z]{2}|[A-Z]{3}).{3})$/;

/** Whether two names may be those of one class, before and after a minifier or a bundler: `Doc` and `e`, or `Doc$1`. */
export function mayBeOneClass(a: string, b: string): boolean {
  const [x, y] = [a, b].map((name) => name.replace(/^_+|\$\d+$/g, "")) as [string, string];
  const isNumbered = (name: string, stem: string): boolean =>
    name.startsWith(stem) && /^\d*$/.test(name.slice(stem.length));
  return MINIFIED.test(a) || MINIFIED.test(b) || isNumbered(x, y) || isNumbered(y, x);
}
