// Walks a value and writes the encoding that format/value.ts reads, straight to canonical text. strings.ts writes the
// strings and bytes that the walk meets, and cuts their secrets.
import { decodedClassName, LIMITS, Placeholder } from "../../format/index.js";
import { nameOfField, namesOfItem } from "../../redact/index.js";
import { isPlainObject } from "../../util/index.js";
import { overLimit } from "../errors.js";
import { readBlob } from "./blob.js";
import { looksLikeClient } from "./clients.js";
import { extraPropertiesOf, fieldsOfLiteral, type Property, propertiesOf } from "./fields.js";
import { checkRoomInHeap, LONG_TEXT, lengthOfEscapes, OVERHEAD } from "./heap.js";
import { asBytes, bytesOfView, className, dataProperty, hasTag, isLive, isProxied, itemsOf, types } from "./kinds.js";
import { type EncodedMember, ObjectLayout, objectText } from "./layout.js";
import { estimateText, NUMBERS_IN_BLOCK, type Numbers, numbersText, numberText } from "./numbers.js";
import { SeenObjects } from "./sharing.js";
import { type CutOptions, StringCutter } from "./strings.js";

const { Blob, isUtf8 } = process.getBuiltinModule("node:buffer");

export interface EncoderOptions extends CutOptions {
  /** The run's `encode` option: gives the data to record for an object of the application's own classes. */
  hook?: (value: object) => unknown;
}

/** What all the values of one run are encoded with. */
export type Encoding = Pick<EncoderOptions, "secrets" | "memo" | "hook">;

/**
 * The first restart. An object that occurs twice is written out twice, as in JSON. That cannot work for a cycle, or once
 * the repeats pass their limit, so this is thrown to `encode`, which starts the whole walk again and writes `$ref`s.
 */
const NEEDS_REFERENCES = Symbol("needs references");

/**
 * The second restart. A class instance is written as data until a stream turns up in it, or a function if it looks like a
 * client. This is thrown to the outermost client, or else the nearest instance, which becomes a placeholder.
 */
const NOT_DATA = Symbol("not data");

export class Encoder {
  readonly strings: StringCutter;
  placeholders = 0;
  /** The streams met on the way, each with its field's name. */
  readonly live: { value: object; field: string | undefined }[] = [];
  readonly #options: EncoderOptions;
  /** The hook's answer for each object. It is asked once, so that an object that occurs twice gives the same data. */
  readonly #hooked = new Map<object, unknown>();
  readonly #ancestors: object[] = [];
  #sharing = new SeenObjects(false);
  /** The name of the list or map that is being written, which may show that it holds credentials. */
  #holder: string | undefined;
  /** How many of the ancestors are instances, and how many are being walked for a second time. */
  #instances = 0;
  #repeats = 0;
  /** How many of the ancestors look like clients. */
  #clients = 0;
  #spent = 0;
  /** What the walk holds besides the text. */
  #overhead = 0;

  constructor(options: EncoderOptions) {
    this.#options = options;
    this.strings = new StringCutter(options, (bytes) => this.#spend(bytes));
  }

  encode(value: unknown, field?: string): string {
    this.#overhead = 0;
    const rewind = this.#checkpoint();
    try {
      return this.#value(value, field);
    } catch (thrown) {
      if (thrown !== NEEDS_REFERENCES) throw thrown;
      rewind();
      this.#sharing = new SeenObjects(true);
      const text = this.#value(value, field);
      // There may be no reference after all, if the cycle lay inside an instance that became a placeholder.
      return text.includes('{"$ref":') ? `{"$shared":${text}}` : text;
    } finally {
      this.#sharing = new SeenObjects(false);
      if (this.#hooked.size > 0) this.#hooked.clear();
    }
  }

  /** For a restart: gives a function that resets the counters to what they are now. */
  #checkpoint(): () => void {
    const { placeholders } = this;
    const { hiddenCuts } = this.strings;
    const streams = this.live.length;
    const spent = this.#spent;
    const overhead = this.#overhead;
    return () => {
      this.placeholders = placeholders;
      this.strings.hiddenCuts = hiddenCuts;
      this.live.length = streams;
      this.#spent = spent;
      this.#overhead = overhead;
    };
  }

  #value(value: unknown, field?: string): string {
    this.#spend(2);
    switch (typeof value) {
      case "string":
        checkTextSize(value.length);
        if (value.length > LONG_TEXT) this.#spend(lengthOfEscapes(value));
        return this.strings.value(value, field, this.#holder);
      case "number":
        return this.strings.secretNumber(value) ?? this.#counted(`{"$n":"${numberText(value)}"}`);
      case "boolean":
        return String(value);
      case "undefined":
        return this.#counted('{"$undefined":true}');
      case "bigint":
        return this.strings.secretNumber(value) ?? this.#counted(`{"$bigint":"${numberText(value)}"}`);
      case "symbol":
        return this.#placeholder("symbol");
      case "function":
        return this.#clients > 0 ? this.#notData("function") : this.#placeholder("function");
      default:
        return value === null ? "null" : this.#nested(value as object, field);
    }
  }

  #nested(value: object, field: string | undefined): string {
    const sharing = this.#sharing;
    const number = sharing.numberOf(value);
    if (number !== undefined) return `{"$ref":"${number}"}`;
    if (this.#ancestors.length >= LIMITS.valueDepth) return this.#placeholder("too-deep");
    this.#overhead += OVERHEAD.object;
    const again = sharing.meet(value);
    if (again && !sharing.usesReferences && (sharing.isPastLimit || this.#ancestors.includes(value)))
      throw NEEDS_REFERENCES;
    // With references, an object is met again only if it lay inside an instance that became a placeholder.
    if (again && sharing.isPastLimit && !this.#hooked.has(value)) return this.#notData("too-shared");
    const holder = this.#holder;
    this.#holder = field ?? holder;
    this.#ancestors.push(value);
    if (again) this.#repeats++;
    try {
      return this.#object(value, field);
    } finally {
      this.#holder = holder;
      this.#ancestors.pop();
      if (again) this.#repeats--;
    }
  }

  #object(value: object, field: string | undefined): string {
    const onlyFields = fieldsOfLiteral(value);
    if (onlyFields) {
      this.#sharing.begin(value);
      return this.#fields(onlyFields);
    }
    if (isProxied(value)) return this.#fromHook(value, field) ?? this.#placeholder("proxy");
    if (Array.isArray(value)) return this.#list(value);
    if (isLive(value)) {
      if (this.#instances === 0) this.live.push({ value, field });
      return this.#notData(hasTag(value, "Response") ? "response" : "stream");
    }
    if (isPlainObject(value)) {
      this.#sharing.begin(value);
      return this.#fieldsAndMore(value, propertiesOf(value), Object.getPrototypeOf(value) ? undefined : "null");
    }
    if (value instanceof Placeholder) return this.#placeholder(value.kind, value.name);
    if (hasTag(value, "AbortSignal")) return this.#placeholder("signal");
    if (types.isPromise(value)) return this.#placeholder("promise");
    return (
      this.#builtIn(value) ??
      this.#fromHook(value, field) ??
      (value instanceof Blob ? this.#blob(value) : this.#instance(value))
    );
  }

  #list(list: unknown[]): string {
    this.#checkRoomFor(list.length, (index) => dataProperty(list, index));
    this.#overhead += list.length * OVERHEAD.item;
    this.#spend(list.length * 2);
    this.#sharing.begin(list);
    const items = itemsOf(list);
    const text =
      items.length > 1 && items.every((item) => typeof item === "number")
        ? `{"$numbers":"${this.#numbers(items)}"}`
        : `[${items.map((item, i) => (i in list ? this.#item(item, items[i - 1]) : this.#counted('{"$hole":true}'))).join()}]`;
    const more = this.#more(list);
    return more === undefined ? text : `{"$array":${text},"$more":${more}}`;
  }

  #item(item: unknown, previous?: unknown): string {
    if (typeof item !== "string") return this.#value(item);
    if (item.length > LONG_TEXT) this.#spend(lengthOfEscapes(item));
    return this.strings.value(item, ...namesOfItem(this.#holder, previous));
  }

  /** Refuses a long list that cannot fit, before any of it is copied. */
  #checkRoomFor(length: number, itemAt: (index: number) => unknown): void {
    if (length > NUMBERS_IN_BLOCK) checkTextSize(this.#spent + estimateText(length, itemAt));
  }

  #reserveEntries(count: number): void {
    this.#overhead += count * OVERHEAD.object;
    checkTextSize(this.#spent, this.#overhead);
  }

  #typedNumbers(array: NodeJS.TypedArray): string {
    const length = Reflect.get(Uint8Array.prototype, "length", array);
    this.#checkRoomFor(length, (index) => array[index]);
    const blocks: string[] = [];
    for (let start = 0; start < length; start += NUMBERS_IN_BLOCK) {
      const size = Math.min(NUMBERS_IN_BLOCK, length - start);
      blocks.push(this.#numbers(Array.from({ length: size }, (_, i) => array[start + i] as number)));
    }
    return blocks.join();
  }

  #numbers(numbers: Numbers): string {
    const text = this.#options.memo?.numbers(numbers, numbersText) ?? numbersText(numbers);
    this.#spend(text.length);
    return text;
  }

  /** Bytes, dates, maps and the like. Each is read through its built-in class, since a subclass may have getters and methods of its own. */
  #builtIn(value: object): string | undefined {
    const raw = types.isDataView(value)
      ? { bytes: bytesOfView(value, DataView.prototype), type: "DataView" }
      : asBytes(value);
    if (raw) {
      this.#sharing.begin(value);
      return this.strings.bytes(raw.bytes, raw.type, this.#holder);
    }
    if (types.isTypedArray(value)) {
      this.#sharing.begin(value);
      const numbers = this.#typedNumbers(value);
      return `{"$typed":"${numbers}","type":"${Reflect.get(Uint8Array.prototype, Symbol.toStringTag, value)}"}`;
    }
    if (types.isDate(value))
      return this.#tagged(value, () => ({ $date: `"${new Date(value).toJSON() ?? "invalid"}"` }));
    if (types.isMap(value)) {
      this.#reserveEntries(Reflect.get(Map.prototype, "size", value));
      return this.#tagged(value, () => ({ $map: this.#pairs([...Map.prototype.entries.call(value)]) }));
    }
    if (types.isSet(value)) {
      this.#reserveEntries(Reflect.get(Set.prototype, "size", value));
      const items = (): string[] => Array.from(Set.prototype.values.call(value), (item) => this.#item(item));
      return this.#tagged(value, () => ({ $set: `[${items().join()}]` }));
    }
    if (types.isRegExp(value)) {
      const { source, flags } = structuredClone(value);
      return this.#tagged(value, () => ({ $regexp: this.strings.quote(source), flags: `"${flags}"` }));
    }
    if (!(value instanceof URL)) return undefined;
    const href = Reflect.get(URL.prototype, "href", value);
    return this.#tagged(value, () => ({ $url: this.strings.url(href) }));
  }

  #tagged(value: object, tags: () => Record<string, string>): string {
    this.#sharing.begin(value);
    return tagsText({ ...tags(), $more: this.#more(value) });
  }

  #blob(value: object): string {
    const blob = readBlob(value, checkSize);
    if (blob === undefined) return this.#placeholder("opaque", "Blob");
    const { bytes, type, name } = blob;
    this.#sharing.begin(value);
    // As text where it is text, so that it can be read, searched and compared by line.
    const $blob = isUtf8(bytes)
      ? this.strings.value(bytes.toString(), undefined, this.#holder)
      : this.strings.bytes(bytes, "Uint8Array", this.#holder);
    return tagsText({
      $blob,
      name: name === undefined ? name : this.strings.quote(name),
      type: this.strings.quote(type),
    });
  }

  #fromHook(value: object, field: string | undefined): string | undefined {
    const { hook } = this.#options;
    if (hook === undefined) return undefined;
    let data: unknown;
    try {
      data = this.#hooked.get(value) ?? hook(value);
    } catch {
      return this.#placeholder("encode-failed", isProxied(value) ? undefined : className(value));
    }
    if (data === undefined || data === value) return undefined;
    this.#hooked.set(value, data);
    return this.#value(data, field);
  }

  #instance(value: object): string {
    const name = className(value);
    const fields = propertiesOf(value);
    // Its state is private or native. Recording it as empty would claim too much.
    if (fields.length === 0 && decodedClassName(value) === undefined) return this.#placeholder("opaque", name);
    const rewind = this.#checkpoint();
    this.#sharing.begin(value);
    const isClient = Number(looksLikeClient(name, fields));
    this.#instances++;
    this.#clients += isClient;
    try {
      return this.#fieldsAndMore(value, fields, this.strings.quote(name));
    } catch (thrown) {
      if (thrown !== NOT_DATA) throw thrown;
      // Learn a client's API key even so, since the key may turn up elsewhere in the run.
      for (const [key, held] of fields) if (typeof held === "string") this.#options.secrets.findInField(held, key);
      if (this.#clients > isClient) throw thrown;
      rewind();
      this.#sharing.drop(value);
      return this.#placeholder("instance", name);
    } finally {
      this.#instances--;
      this.#clients -= isClient;
    }
  }

  #fieldsAndMore(value: object, fields: Property[], $class: string | undefined): string {
    return this.#fields(fields, () => ({ $class, $more: this.#more(value, fields) }));
  }

  /** `tags` is a function, since references are numbered in the order of the walk and the fields must come first. */
  #fields(fields: Property[], tags?: () => Tags): string {
    const layout = this.#options.memo?.layoutOf(fields) ?? this.#newLayout(fields);
    if (layout === undefined) return tagsText({ $entries: this.#pairs(fields), ...tags?.() });
    this.#spend(layout.size);
    const values = fields.map(([key, held]) =>
      this.#value(held, typeof held === "string" || types.isUint8Array(held) ? nameOfField(key, fields) : key),
    );
    return tags ? layout.withTags(values, membersOf(tags())) : layout.text(values);
  }

  /** `undefined` if the object must be a list of pairs: a key is ill-formed, or a cut could make two keys equal. */
  #newLayout(fields: Property[]): ObjectLayout | undefined {
    const keys = fields.map(([key]) => key);
    if (keys.some((key) => !key.isWellFormed() || this.strings.holdsSecret(key))) return undefined;
    const layout = new ObjectLayout(keys);
    this.#options.memo?.addLayout(layout);
    return layout;
  }

  /** The `$more` tag. A function in there, as in an error's cause, does not turn its holder into a placeholder. */
  #more(value: object, fields?: Property[]): string | undefined {
    const more = extraPropertiesOf(value, fields);
    if (more.length === 0) return undefined;
    const [instances, clients] = [this.#instances, this.#clients];
    this.#instances = this.#clients = 0;
    const streams = this.live.length;
    try {
      return this.#pairs(more);
    } finally {
      this.#instances = instances;
      this.#clients = clients;
      this.live.length = streams;
    }
  }

  #pairs(pairs: [unknown, unknown][]): string {
    const pair = ([key, value]: [unknown, unknown]): string =>
      `[${this.#value(key)},${this.#value(value, typeof key === "string" ? key : undefined)}]`;
    return `[${pairs.map(pair).join()}]`;
  }

  /** A placeholder; or, inside an instance, the second restart. */
  #notData(kind: string): string {
    if (this.#instances > 0) throw NOT_DATA;
    return this.#placeholder(kind);
  }

  #placeholder(kind: string, name?: string): string {
    this.placeholders++;
    this.#spend(20);
    return `{"$placeholder":"${kind}"${name ? `,"name":${this.strings.quote(name)}` : ""}}`;
  }

  /** Every value has been counted as two bytes. This counts the rest. */
  #counted(text: string): string {
    this.#spend(text.length - 2);
    return text;
  }

  /** Counts a lower bound on the text's length, so that a value past the limit is refused before it is built. */
  #spend(bytes: number): void {
    this.#spent += bytes;
    if (this.#repeats > 0) this.#sharing.addRepeated(bytes);
    checkTextSize(this.#spent, this.#overhead);
  }
}

/** The text is built in the application's heap, in several copies, so a small heap lowers the limit. */
function checkTextSize(bytes: number, overhead = 0): void {
  checkSize(bytes);
  checkRoomInHeap(bytes + overhead);
}

export function checkSize(bytes: number): void {
  if (bytes <= LIMITS.valueBytes) return;
  throw overLimit(`it is larger than ${LIMITS.valueBytes} bytes; record it as a set or a file`);
}

/** A tag that has no text is left out. */
type Tags = Record<string, string | undefined>;

function membersOf(tags: Tags): EncodedMember[] {
  return Object.entries(tags).flatMap(([key, text]) => (text === undefined ? [] : { key, text }));
}

const tagsText = (tags: Tags): string => objectText(membersOf(tags));
