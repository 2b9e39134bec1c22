// Writes the value encoding that format/value.ts reads, straight to canonical text.
import { decodedClassName, isPlainObject, LIMITS, Placeholder, quoteText, type Span } from "../../format/index.js";
import { mask, mergeSpans, nameOfField, namesOfItem, type Secrets } from "../../redact/index.js";
import { RecordError } from "../errors.js";
import { readBlob } from "./blob.js";
import { fieldsOfLiteral, moreOf, type Property, propertiesOf } from "./fields.js";
import { asBytes, bytesOfView, className, hasTag, isLive, isProxied, itemsOf, types } from "./kinds.js";
import { Layout, type Member, objectText } from "./layout.js";
import type { Memo } from "./memo.js";
import { NEEDS_REFERENCES, Sharing } from "./sharing.js";

const { Blob, isUtf8 } = process.getBuiltinModule("node:buffer");

export type EncodeHook = (value: object) => unknown;

/** Written for each cut byte. Canonical JSON never holds it raw, so the cuts' offsets can be read off afterwards. */
export const CUT_MARK = "\x01";

export interface Encoding {
  secrets: Secrets;
  hook?: EncodeHook;
  /** Not for use with `search`. */
  memo?: Memo;
}

export interface EncoderOptions extends Encoding {
  /** Sees each string value, with its field's name and the byte spans of its secrets, and gives the spans to cut. */
  inspect?: (text: string, field: string | undefined, found: Span[]) => Span[];
  /** Searches each key and string for known secrets. Slow, so used once a search of the whole has found one. */
  search?: boolean;
}

/** Unwinds to the outermost instance, which then becomes a placeholder. */
const NOT_DATA = Symbol("not data");

export class Encoder {
  placeholders = 0;
  /** How many cuts lie inside base64, where they have no offset. */
  hiddenCuts = 0;
  marked = false;
  /** The secrets' generation when the first bytes were searched and put into base64. */
  base64Searched: number | undefined;
  /** The streams met on the way, each with its field's name. */
  readonly live: { value: object; field: string | undefined }[] = [];
  readonly #options: EncoderOptions;
  /** The hook is asked once for each object, so that what it gives is shared as the object was. */
  readonly #hooked = new Map<object, unknown>();
  readonly #ancestors: object[] = [];
  #sharing = new Sharing(false);
  /** The name of the list or map that is being written, which may tell that it holds credentials. */
  #holder: string | undefined;
  /** How many of the ancestors are instances, and how many are being walked for a second time. */
  #instances = 0;
  #repeats = 0;
  #spent = 0;

  constructor(options: EncoderOptions) {
    this.#options = options;
  }

  encode(value: unknown, field?: string): string {
    const rewind = this.#checkpoint();
    try {
      return this.#value(value, field);
    } catch (thrown) {
      if (thrown !== NEEDS_REFERENCES) throw thrown;
      rewind();
      this.#sharing = new Sharing(true);
      const text = this.#value(value, field);
      // The cycle may have lain in a client, which is now a placeholder.
      return text.includes('{"$ref":') ? `{"$shared":${text}}` : text;
    } finally {
      this.#sharing = new Sharing(false);
      if (this.#hooked.size > 0) this.#hooked.clear();
    }
  }

  /** Gives a function that forgets what was noted of any text written from now on. */
  #checkpoint(): () => void {
    const [{ placeholders, hiddenCuts }, streams, spent] = [this, this.live.length, this.#spent];
    return () => {
      Object.assign(this, { placeholders, hiddenCuts });
      this.live.length = streams;
      this.#spent = spent;
    };
  }

  #value(value: unknown, field?: string): string {
    this.#spend(2);
    switch (typeof value) {
      case "string":
        return this.#string(value, field);
      case "number":
        return this.#cutNumber(value) ?? `{"$n":"${numberText(value)}"}`;
      case "boolean":
        return String(value);
      case "undefined":
        return '{"$undefined":true}';
      case "bigint":
        return this.#cutNumber(value) ?? `{"$bigint":"${value}"}`;
      case "symbol":
        return this.#placeholder("symbol");
      case "function":
        return this.#notData("function");
      default:
        return value === null ? "null" : this.#nested(value as object, field);
    }
  }

  #nested(value: object, field: string | undefined): string {
    const sharing = this.#sharing;
    const number = sharing.numberOf(value);
    if (number !== undefined) return `{"$ref":"${number}"}`;
    const depth = this.#ancestors.length;
    if (depth >= LIMITS.valueDepth) return this.#placeholder("too-deep");
    const again = sharing.meet(value);
    if (again && !sharing.usesReferences && (sharing.isPastLimit || this.#ancestors.includes(value)))
      throw NEEDS_REFERENCES;
    // With references, only what lay inside a dropped instance is walked again.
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
    if (isProxied(value)) return this.#custom(value, field) ?? this.#placeholder("proxy");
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
      this.#custom(value, field) ??
      (value instanceof Blob ? this.#blob(value) : this.#instance(value))
    );
  }

  #list(list: unknown[]): string {
    this.#spend(list.length * 2);
    this.#sharing.begin(list);
    const items = itemsOf(list);
    const text =
      items.length > 1 && items.every((item) => typeof item === "number")
        ? `{"$numbers":"${this.#numbers(items)}"}`
        : `[${items.map((item, i) => (i in list ? this.#item(item, items[i - 1]) : '{"$hole":true}')).join()}]`;
    const more = this.#more(list);
    return more === undefined ? text : `{"$array":${text},"$more":${more}}`;
  }

  #item(item: unknown, previous?: unknown): string {
    return typeof item === "string" ? this.#string(item, ...namesOfItem(this.#holder, previous)) : this.#value(item);
  }

  /** A number that is a secret, all of it, is stored as a cut string. */
  #cutNumber(value: number | bigint): string | undefined {
    if (!this.#options.search) return undefined;
    const text = numberText(value);
    const [span] = this.#found(text);
    return span?.start === 0 && span.end === text.length ? this.#text(text) : undefined;
  }

  #numbers(numbers: (number | bigint)[]): string {
    const text = this.#options.memo?.numbers(numbers, numbersText) ?? numbersText(numbers);
    this.#spend(text.length);
    return text;
  }

  /** Each is read through its built-in class, since a subclass may have getters and methods of its own. */
  #builtIn(value: object): string | undefined {
    const raw = types.isDataView(value)
      ? { bytes: bytesOfView(value, DataView.prototype), type: "DataView" }
      : asBytes(value);
    if (raw) {
      this.#sharing.begin(value);
      return this.#bytes(raw.bytes, raw.type);
    }
    if (types.isTypedArray(value)) {
      this.#sharing.begin(value);
      const length = Reflect.get(Uint8Array.prototype, "length", value);
      checkSize(2 * length);
      const numbers = this.#numbers(Array.from({ length }, (_, i) => value[i] as number));
      return `{"$typed":"${numbers}","type":"${Reflect.get(Uint8Array.prototype, Symbol.toStringTag, value)}"}`;
    }
    if (types.isDate(value))
      return this.#tagged(value, () => ({ $date: `"${new Date(value).toJSON() ?? "invalid"}"` }));
    if (types.isMap(value))
      return this.#tagged(value, () => ({ $map: this.#pairs([...Map.prototype.entries.call(value)]) }));
    if (types.isSet(value)) {
      const items = (): string[] => Array.from(Set.prototype.values.call(value), (item) => this.#item(item));
      return this.#tagged(value, () => ({ $set: `[${items().join()}]` }));
    }
    if (types.isRegExp(value)) {
      const { source, flags } = structuredClone(value);
      return this.#tagged(value, () => ({ $regexp: this.#text(source), flags: `"${flags}"` }));
    }
    if (!(value instanceof URL)) return undefined;
    const href = Reflect.get(URL.prototype, "href", value);
    return this.#tagged(value, () => ({ $url: this.#text(href, this.#options.secrets.findInField(href)) }));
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
    const $blob = isUtf8(bytes) ? this.#string(bytes.toString(), undefined) : this.#bytes(bytes, "Uint8Array");
    return tagsText({ $blob, name: name === undefined ? name : this.#text(name), type: this.#text(type) });
  }

  #custom(value: object, field: string | undefined): string | undefined {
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
    this.#instances++;
    try {
      return this.#fieldsAndMore(value, fields, this.#text(name));
    } catch (thrown) {
      if (thrown !== NOT_DATA) throw thrown;
      // A client is not walked, but its key may turn up elsewhere.
      for (const [key, held] of fields) if (typeof held === "string") this.#options.secrets.findInField(held, key);
      if (this.#instances > 1) throw thrown;
      rewind();
      this.#sharing.drop(value);
      return this.#placeholder("instance", name);
    } finally {
      this.#instances--;
    }
  }

  #fieldsAndMore(value: object, fields: Property[], $class: string | undefined): string {
    return this.#fields(fields, () => ({ $class, $more: this.#more(value, fields) }));
  }

  /** `tags` are made after the fields. */
  #fields(fields: Property[], tags?: () => Tags): string {
    const layout = this.#options.memo?.layoutOf(fields) ?? this.#newLayout(fields);
    if (layout === undefined) return tagsText({ $entries: this.#pairs(fields), ...tags?.() });
    this.#spend(layout.size);
    const values = fields.map(([key, held]) =>
      this.#value(held, typeof held === "string" ? nameOfField(key, fields) : key),
    );
    return tags ? layout.withTags(values, membersOf(tags())) : layout.text(values);
  }

  /** None for keys that need a list of pairs: ill-formed ones, and those that a cut may make equal. */
  #newLayout(fields: Property[]): Layout | undefined {
    const keys = fields.map(([key]) => key);
    if (keys.some((key) => !key.isWellFormed() || this.#isSecret(key))) return undefined;
    const layout = new Layout(keys);
    this.#options.memo?.addLayout(layout);
    return layout;
  }

  /** A function in here, as in an error's cause, does not make a client of the object that holds it. */
  #more(value: object, fields?: Property[]): string | undefined {
    const more = moreOf(value, fields);
    if (more.length === 0) return undefined;
    const instances = this.#instances;
    this.#instances = 0;
    const streams = this.live.length;
    try {
      return this.#pairs(more);
    } finally {
      this.#instances = instances;
      this.live.length = streams;
    }
  }

  #pairs(pairs: [unknown, unknown][]): string {
    const pair = ([key, value]: [unknown, unknown]): string =>
      `[${this.#value(key)},${this.#value(value, typeof key === "string" ? key : undefined)}]`;
    return `[${pairs.map(pair).join()}]`;
  }

  #string(value: string, field: string | undefined, holder = this.#holder): string {
    const { secrets, memo, inspect } = this.#options;
    const known = memo?.quoted(value, field, holder);
    const text = known !== undefined || value.isWellFormed() ? value : JSON.stringify(value).slice(1, -1);
    const found = known === undefined ? secrets.findInField(text, field, holder) : [];
    const spans = inspect?.(text, field, found) ?? found;
    if (known !== undefined && spans.length === 0) {
      this.#spend(value.length);
      return known;
    }
    const quoted = this.#text(text, spans);
    if (text !== value) return `{"$utf16":${quoted}}`;
    if (found.length + spans.length === 0) memo?.addString(value, { field, holder, quoted });
    return quoted;
  }

  #text(text: string, known: Span[] = []): string {
    this.#spend(text.length);
    const spans = this.#options.search ? [...known, ...this.#found(text)] : known;
    if (spans.length === 0) return quoteText(text);
    this.marked = true;
    const bytes = Buffer.from(text);
    const plain = (start: number, end?: number): string =>
      JSON.stringify(bytes.toString("utf8", start, end)).slice(1, -1);
    let quoted = "";
    let at = 0;
    for (const { start, end } of mergeSpans(spans)) {
      quoted += plain(at, start) + CUT_MARK.repeat(end - start);
      at = end;
    }
    return `"${quoted}${plain(at)}"`;
  }

  #isSecret(key: string): boolean {
    return this.#found(key).length > 0 || this.#options.secrets.findInField(key).length > 0;
  }

  #found(text: string): Span[] {
    return this.#options.search ? this.#options.secrets.findKnown(Buffer.from(text)) : [];
  }

  #bytes(bytes: Uint8Array, type: string): string {
    const { secrets } = this.#options;
    this.#spend((bytes.length * 4) / 3);
    this.base64Searched ??= secrets.generation;
    const spans = secrets.findInBytes(bytes, this.#holder);
    this.hiddenCuts += spans.length;
    const kept = mask(bytes, spans);
    return `{"$bytes":"${Buffer.from(kept.buffer, kept.byteOffset, kept.length).toString("base64")}","type":"${type}"}`;
  }

  #notData(kind: string): string {
    if (this.#instances > 0) throw NOT_DATA;
    return this.#placeholder(kind);
  }

  #placeholder(kind: string, name?: string): string {
    this.placeholders++;
    this.#spend(20);
    return `{"$placeholder":"${kind}"${name ? `,"name":${this.#text(name)}` : ""}}`;
  }

  /** A lower bound on the text's length, so that a value past the limit is refused before it is built. */
  #spend(bytes: number): void {
    this.#spent += bytes;
    if (this.#repeats > 0) this.#sharing.addRepeated(bytes);
    checkSize(this.#spent);
  }
}

export function checkSize(bytes: number): void {
  if (bytes <= LIMITS.valueBytes) return;
  throw new RecordError("limit-exceeded", `it is larger than ${LIMITS.valueBytes} bytes; record it as a set or a file`);
}

/** A tag that has no text is left out. */
type Tags = Record<string, string | undefined>;

function membersOf(tags: Tags): Member[] {
  return Object.entries(tags).flatMap(([key, text]) => (text === undefined ? [] : { key, text }));
}

const tagsText = (tags: Tags): string => objectText(membersOf(tags));
const numberText = (value: number | bigint): string => (Object.is(value, -0) ? "-0" : String(value));

function numbersText(numbers: readonly (number | bigint)[]): string {
  const plain = numbers.every((number) => Number.isFinite(number) && !Object.is(number, -0));
  // For an embedding, JSON.stringify is three times as fast as join.
  return plain ? JSON.stringify(numbers).slice(1, -1) : numbers.map(numberText).join();
}
