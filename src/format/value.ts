// Reads the value encoding: JavaScript data as canonical JSON, with nothing lost. docs/formats.md has the tags.
import { compareCodePoints, fromBase64, fromUtf8, isPlainObject, messageOf } from "../util/index.js";
import { FormatError } from "./errors.js";
import { LIMITS } from "./limits.js";
import type { BytesType, Entry } from "./record.js";

export const VALUE_ENCODING = "stagewire-value/2";
/** The same encoding without `$more`, `$array`, `$blob` and references. */
export const FIRST_VALUE_ENCODING = "stagewire-value/1";

/**
 * Stands where the recorder met something that is not data. Getters, proxy traps and `toJSON` are never run. Its `kind`
 * is one of these:
 * - `function`, `symbol`, `getter`, `proxy`, `promise`, `signal`, `stream`, `response`: one of those.
 * - `instance`: an API client, or an instance that holds a stream. Any other instance keeps its data.
 * - `opaque`: an instance with no visible data, or a Blob whose bytes are in a file.
 * - `private`: under the key `#private`, for a class with private fields or a built-in class's state.
 * - `hidden`: a property that is not enumerable, or has a symbol for its key.
 * - `too-deep`, `too-shared`: a part that is past a limit.
 * - `encode-failed`, `not-recorded`: the `encode` hook threw, or the value could not be encoded.
 * - `cycle`: a reference to an enclosing object, in the first encoding only.
 */
export class Placeholder {
  readonly kind: string;
  readonly name: string | undefined;

  constructor(kind: string, name?: string) {
    this.kind = kind;
    this.name = name;
  }
}

/**
 * - `whole`: as the application had it, with its shared parts and cycles.
 * - `shown`: a tree for printing, no larger than its text. A reference stays one, and every property is enumerable.
 */
type Form = "whole" | "shown";

/** The value that an entry's bytes stand for. Bytes under any other recipe are returned as they are. */
export function decodeValue(
  { recipe, type }: Pick<Entry, "recipe" | "type">,
  bytes: Uint8Array,
  form: Form = "whole",
): unknown {
  if (recipe === "R4") return decoding(() => new Decoder(form).decode(JSON.parse(fromUtf8(bytes)), 0));
  return recipe === "R2" ? decoding(() => fromUtf8(bytes)) : asBytesType(bytes, type);
}

/** Decodes JSON that is already parsed, such as a record's `config`. */
export function decodeData(json: unknown, form: Form = "whole"): unknown {
  return decoding(() => new Decoder(form).decode(json, 0));
}

const moreByObject = new WeakMap<object, [string, unknown][]>();
const blobs = new WeakMap<object, object>();

/** The extra properties (`$more`) of a decoded object: non-enumerable ones, or named ones on an array or a Map. */
export function extraProperties(value: object): [string, unknown][] {
  return moreByObject.get(value) ?? [];
}

/** A decoded Blob's name, type and content, for callers that cannot await the Blob's own methods. */
export function decodedBlob(value: object): object | undefined {
  return blobs.get(value);
}

const DECODED_CLASS = Symbol.for("stagewire.decodedClass");

/** The recorded class of a decoded instance. Its data came back; its methods did not. */
export function decodedClassName(value: object): string | undefined {
  return (value as { [DECODED_CLASS]?: string })[DECODED_CLASS];
}

function decoding(read: () => unknown): unknown {
  try {
    return read();
  } catch (cause) {
    throw new FormatError("bad-value", `Not a value in ${VALUE_ENCODING}: ${messageOf(cause)}.`, { cause });
  }
}

type Tagged = Record<string, unknown>;

const TYPED_ARRAYS = new Map<unknown, (items: string[]) => unknown>([
  ...[Int8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array].map(
    (Type) => [Type.name, (items: string[]) => new Type(items.map(toNumber))] as const,
  ),
  ...[BigInt64Array, BigUint64Array].map(
    (Type) => [Type.name, (items: string[]) => new Type(items.map(BigInt))] as const,
  ),
]);

/** The tags that hold no other value. */
const LEAVES = new Map<string, (content: unknown, tagged: Tagged) => unknown>(
  Object.entries({
    $n: (content: unknown) => toNumber(text(content)),
    $numbers: (content: unknown) => commaList(content).map(toNumber),
    $undefined: () => undefined,
    $bigint: (content: unknown) => BigInt(text(content)),
    $date: (content: unknown) => new Date(text(content)),
    $url: (content: unknown) => new URL(text(content)),
    $regexp: (content: unknown, { flags }: Tagged) => new RegExp(text(content), text(flags)),
    $utf16: (content: unknown) => JSON.parse(`"${text(content)}"`),
    $bytes: (content: unknown, { type }: Tagged) => asBytesType(fromBase64(text(content)), text(type)),
    $typed: (content: unknown, { type }: Tagged) =>
      (TYPED_ARRAYS.get(type) ?? fail("an unknown typed array"))(commaList(content)),
    $placeholder: (content: unknown, { name }: Tagged) =>
      new Placeholder(text(content), name === undefined ? name : text(name)),
  }),
);

const BESIDE_A_TAG = ["$class", "$order", "$more"];

class Decoder {
  readonly #form: Form;
  /** Inside `$shared`: the objects so far, in the order in which they were begun. Placeholders do not count. */
  #objects: object[] | undefined;

  constructor(form: Form) {
    this.#form = form;
  }

  decode(json: unknown, depth: number): unknown {
    if (json === null || typeof json === "string" || typeof json === "boolean") return json;
    if (depth >= LIMITS.jsonDepth) fail(`nesting deeper than ${LIMITS.jsonDepth} levels`);
    if (Array.isArray(json)) return this.#list(json, depth);
    if (!isPlainObject(json)) return fail("a bare number");
    const tag = Object.keys(json).find((key) => isTag(key) && !BESIDE_A_TAG.includes(key));
    const value = tag === undefined ? this.#object(json, depth) : this.#tagged(tag, json, depth);
    if (json.$more === undefined) return value;
    if (Object(value) !== value || tag === "$ref") fail("$more beside what cannot have it");
    return this.#addMore(value as object, json.$more, depth);
  }

  #tagged(tag: string, json: Tagged, depth: number): unknown {
    const content = json[tag];
    switch (tag) {
      case "$shared":
        return new Decoder(this.#form).#shared(content, depth + 1);
      case "$ref": {
        const object = /^\d+$/.test(text(content)) && this.#objects?.[Number(content)];
        if (!object) fail("a reference to nothing");
        return this.#form === "shown" ? { $ref: content } : object;
      }
      case "$array": {
        const items = this.decode(content, depth + 1);
        return Array.isArray(items) ? items : fail("a tag without its list");
      }
      case "$set": {
        const set = this.#begin(new Set());
        for (const item of list(content)) set.add(this.decode(item, depth + 2));
        return set;
      }
      case "$map": {
        const map = this.#begin(new Map());
        for (const [key, item] of this.#pairs(content, depth)) map.set(key, item);
        return map;
      }
      case "$entries": {
        const object = this.#instance(json.$class);
        for (const [key, item] of this.#pairs(content, depth)) define(object, text(key), item);
        return object;
      }
      case "$blob":
        return this.#begin(this.#blob(json, depth));
      default: {
        const leaf = (LEAVES.get(tag) ?? fail(`the unknown tag ${JSON.stringify(tag)}`))(content, json);
        return typeof leaf === "object" && !(leaf instanceof Placeholder) ? this.#begin(leaf as object) : leaf;
      }
    }
  }

  #shared(json: unknown, depth: number): unknown {
    this.#objects = [];
    return this.decode(json, depth);
  }

  #begin<T extends object>(object: T): T {
    this.#objects?.push(object);
    return object;
  }

  #list(items: unknown[], depth: number): unknown[] {
    const decoded = this.#begin(new Array<unknown>(items.length));
    items.forEach((item, i) => {
      if (!(isPlainObject(item) && item.$hole === true)) decoded[i] = this.decode(item, depth + 1);
    });
    return decoded;
  }

  #object(json: Tagged, depth: number): object {
    const object = this.#instance(json.$class);
    const sorted = Object.keys(json)
      .filter((key) => !isTag(key))
      .sort(compareCodePoints);
    for (const key of inOriginalOrder(sorted, json.$order)) {
      define(object, key.startsWith("$") ? key.slice(1) : key, this.decode(json[key], depth + 1));
    }
    return object;
  }

  #instance(className: unknown): object {
    if (className === undefined) return this.#begin({});
    return this.#begin(Object.create(className === null ? null : prototypeNamed(text(className))));
  }

  #blob({ $blob, name, type }: Tagged, depth: number): object {
    const content = new Decoder(this.#form).decode($blob, depth + 1);
    if (typeof content !== "string" && !(content instanceof Uint8Array)) fail("a $blob without its bytes");
    const options = { type: text(type), lastModified: 0 };
    const data = Object.create(prototypeNamed(name === undefined ? "Blob" : "File"));
    Object.assign(data, name === undefined ? {} : { name: text(name) }, { type, content });
    if (this.#form === "shown") return data;
    const parts = [content as BlobPart];
    const blob = name === undefined ? new Blob(parts, options) : new File(parts, data.name, options);
    blobs.set(blob, data);
    return blob;
  }

  /**
   * Restores `$more`. On an object these properties were not enumerable. On an array or a Map they were, except those
   * for which only a placeholder was stored.
   */
  #addMore(object: object, content: unknown, depth: number): object {
    const more = this.#pairs(content, depth).map(([key, item]): [string, unknown] => [text(key), item]);
    const hasFields = isPlainObject(object) || decodedClassName(object) !== undefined;
    if (this.#form === "shown" && !hasFields) return { $value: object, ...Object.fromEntries(more) };
    for (const [key, item] of more)
      define(object, key, item, this.#form === "shown" || !(hasFields || isHiddenProperty(item)));
    moreByObject.set(object, more);
    return object;
  }

  #pairs(content: unknown, depth: number): [unknown, unknown][] {
    return list(content).map((pair) => [this.decode(list(pair)[0], depth + 3), this.decode(list(pair)[1], depth + 3)]);
  }
}

/** Whether a value is the placeholder of a private field or a non-enumerable property. */
export function isHiddenProperty(value: unknown): boolean {
  return value instanceof Placeholder && (value.kind === "private" || value.kind === "hidden");
}

/** Assigning is far quicker, but would run an inherited setter, such as that of `__proto__`. */
function define(object: object, key: string, value: unknown, enumerable = true): void {
  if (enumerable && !(key in object) && !ArrayBuffer.isView(object)) (object as Tagged)[key] = value;
  else Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

function isTag(key: string): boolean {
  return key.startsWith("$") && !key.startsWith("$$");
}

function inOriginalOrder(sorted: string[], order: unknown): string[] {
  if (order === undefined) return sorted;
  const keys = commaList(order).map((position) => sorted[Number(position)] ?? fail("an $order beyond the keys"));
  return keys.length === sorted.length && new Set(keys).size === keys.length
    ? keys
    : fail("an $order that skips a key");
}

function prototypeNamed(name: string): object {
  const named = Object.defineProperty(class {}, "name", { value: name });
  return Object.defineProperty(named.prototype, DECODED_CLASS, { value: name });
}

function asBytesType(bytes: Uint8Array, type: BytesType | string | undefined): unknown {
  if (type === undefined) return bytes;
  const copy = new Uint8Array(bytes);
  if (type === "ArrayBuffer") return copy.buffer;
  if (type === "DataView") return new DataView(copy.buffer);
  return type === "Buffer" && typeof Buffer !== "undefined" ? Buffer.from(copy.buffer) : copy;
}

function toNumber(digits: string): number {
  const number = Number(digits);
  return (Number.isNaN(number) && digits !== "NaN") || digits === "" ? fail("a number that is none") : number;
}

function commaList(content: unknown): string[] {
  return content === "" ? [] : text(content).split(",");
}

function text(content: unknown): string {
  return typeof content === "string" ? content : fail("a tag without its string");
}

function list(content: unknown): unknown[] {
  return Array.isArray(content) ? content : fail("a tag without its list");
}

function fail(found: string): never {
  throw new Error(`it holds ${found}`);
}
