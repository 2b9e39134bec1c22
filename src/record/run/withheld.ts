// What a run has withheld, held in memory only, so that no later stage writes a copy of it.
import type { Span } from "../../format/index.js";
import {
  asBuffer,
  base64Spellings,
  isIdentifying,
  Matcher,
  mask,
  spellings,
  unquoted,
  withheldTexts,
} from "../../redact/index.js";
import { fromUtf8 } from "../../util/index.js";
import type { Encoding } from "../value/encoder.js";
import { childObjects } from "../value/kinds.js";
import { embeddedBytes, type Snapshot, snapshot } from "../value/snapshot.js";

const { isUtf8 } = process.getBuiltinModule("node:buffer");

const MAX_TEXTS = 50_000;
const MAX_CHARACTERS = 2 ** 24;
/** Of a longer text, this much of each end is searched for. */
const END_LENGTH = 4096;
/** Only texts up to this length are searched for in base64, which takes four times their memory. */
const MAX_BASE64_LENGTH = 256;
/** A value that is withheld as a whole is tracked from this length, even if it is a plain word. */
const MIN_WHOLE_LENGTH = 4;
/** Members that the value encoding adds, which hold none of the application's data. */
const TAG = /^\$(order|class|placeholder|numbers|typed)$/;

export interface CallTerms {
  /** The arguments that hold none of the application's data. */
  plain: string[];
  whyWithheld(): string | undefined;
}

export class WithheldData {
  /** The drivers' calls that were written in full, by node. The stage around one may withhold something later. */
  readonly calls = new Map<string, CallTerms>();
  /** Whether more is withheld than can be tracked. Anything may then hold some of it. */
  isPastLimit = false;
  readonly #digests = new Set<string>();
  readonly #texts = new Set<string>();
  readonly #objects = new WeakSet<object>();
  /** The spellings that other runs' requests are searched for. */
  #published: string[] = [];
  #matcher: Matcher | undefined;
  #characters = 0;
  readonly #openedAt = withheldTexts().tick();

  readonly #onLearn: () => void;

  /** `onLearn` is called when a label has withheld something new. */
  constructor(onLearn = (): void => {}) {
    this.#onLearn = onLearn;
  }

  get isEmpty(): boolean {
    return this.#digests.size === 0 && !this.isPastLimit;
  }

  /** The reason to record for a value that `covers` accepts. */
  get reason(): string {
    return this.isPastLimit
      ? "the run withholds more than it can track, so it may hold some"
      : "it holds withheld data";
  }

  /** Tracks a value labelled `withhold`: its bytes, its objects, and each text in it that could identify someone. */
  add(taken: Snapshot, value?: unknown): void {
    const { bytes, recipe } = taken;
    const known = this.#digests.size;
    this.addWhole(taken);
    if (this.#digests.size > known) this.#onLearn();
    for (const object of objectsOf(value)) this.#objects.add(object);
    if (recipe === "R4") this.#addJson(fromUtf8(bytes));
    else if (isUtf8(bytes)) this.addText(asBuffer(bytes).toString(), MIN_WHOLE_LENGTH);
  }

  /** Tracks a text if it could identify someone, or has at least `minLength` characters. */
  addText(whole: string, minLength = Number.POSITIVE_INFINITY, mayBeForm = true): void {
    const text = whole.trim();
    if (this.isPastLimit || this.#texts.has(text) || !(text.length >= minLength || isIdentifying(text))) return;
    for (const end of [text.slice(0, END_LENGTH), text.slice(-END_LENGTH)])
      this.#track(end.replace(/^\p{Cs}|\p{Cs}$/gu, ""));
    // The application will parse it, and pass on its members one by one.
    if (/^[[{]/.test(text)) this.#addJson(text);
    else if (mayBeForm)
      for (const value of formValues(text))
        for (const each of [value, value.replace(/\r?\n/g, "\r\n")]) this.addText(each, undefined, false);
  }

  #addJson(json: string): void {
    try {
      JSON.parse(json, (key, value: unknown) => {
        if (["string", "number"].includes(typeof value) && !TAG.test(key)) this.addText(String(value));
        // A map may be keyed by an address or an account.
        if (/[@ ]|\d{4}/.test(key)) this.addText(key);
        return value;
      });
    } catch (error) {
      if (!(error instanceof SyntaxError)) this.isPastLimit = true;
    }
  }

  #track(text: string): void {
    if (this.#texts.has(text)) return;
    this.#characters += text.length;
    this.isPastLimit ||= this.#texts.size >= MAX_TEXTS || this.#characters > MAX_CHARACTERS;
    if (this.isPastLimit) return;
    this.#texts.add(text);
    this.#onLearn();
    this.#matcher ??= new Matcher();
    if (text.length <= MAX_BASE64_LENGTH) for (const spelling of base64Spellings(text)) this.#matcher.add(spelling);
    for (const spelling of spellings(text)) {
      this.#matcher.add(spelling);
      withheldTexts().add(spelling);
      this.#published.push(spelling);
    }
  }

  /** Tracks another run's withheld text that this run has sent. Without one, notes that a body was unsearchable. */
  addForeign(spelling?: string): void {
    this.#digests.add("");
    if (spelling === undefined) return;
    this.#matcher ??= new Matcher();
    this.#matcher.add(spelling);
    this.#matcher.addSpellings(unquoted(spelling));
  }

  /** Tracks only the digest of a value that merely contains withheld data, since its other texts may be public. */
  addWhole({ bytes, digest, recipe, placeholders }: Snapshot): void {
    // Such values as "", [] and null say nothing, and one stream's placeholder equals any other's.
    const saysNothing = bytes.length === 0 || (recipe === "R4" && bytes.length <= 5) || placeholders;
    this.#digests.add(saysNothing ? "" : digest);
  }

  holdsObjectOf(value: unknown): boolean {
    return objectsOf(value).some((object) => this.#objects.has(object));
  }

  /** Whether a value is, or contains, withheld data. */
  covers({ bytes, digest }: { bytes: Uint8Array; digest: string }): boolean {
    if (this.isPastLimit || this.#digests.has(digest)) return true;
    return this.#matcher !== undefined && [bytes, ...embeddedBytes(bytes)].some((each) => this.find(each).length > 0);
  }

  find(bytes: Uint8Array): Span[] {
    return this.isPastLimit && bytes.length > 0
      ? [{ start: 0, end: bytes.length }]
      : (this.#matcher?.find(bytes) ?? []);
  }

  cutText(text: string): string {
    return this.isPastLimit ? "*".repeat(text.length) : this.cutTracked(text);
  }

  /** Cuts only the tracked texts, even past the limit. For the recorder's own messages, which must stay readable. */
  cutTracked(text: string): string {
    if (this.#matcher === undefined) return text;
    const bytes = Buffer.from(text);
    const spans = this.#matcher.find(bytes);
    // Only the ends of a long text are known, so what lies between them is not.
    const holdsLongText = spans.some(({ start, end }) => end - start >= END_LENGTH - 1);
    return holdsLongText ? "*".repeat(bytes.length) : mask(bytes, spans).toString();
  }

  clear(): void {
    if (this.#published.length > 0) withheldTexts().retire(this.#published, this.#openedAt);
    this.#published = [];
    this.calls.clear();
    this.#digests.clear();
    this.#texts.clear();
    this.#matcher = undefined;
  }
}

const MAX_STREAM_BYTES = 2 ** 23;

/** Holds a withheld stream of bytes in memory, so that what the application reads from it is withheld too. */
export class WithheldBytes {
  readonly #chunks: Buffer[] = [];
  #length = 0;

  add(bytes: Uint8Array): void {
    if (this.#length < MAX_STREAM_BYTES)
      this.#chunks.push(Buffer.from(bytes.subarray(0, MAX_STREAM_BYTES - this.#length)));
    this.#length += bytes.length;
  }

  /** Tracks the bytes in each form that `bytes()`, `text()` and `json()` would give. */
  addTo(withheldData: WithheldData, encoding: Encoding): void {
    const bytes = Buffer.concat(this.#chunks.splice(0));
    const isWhole = bytes.length === this.#length;
    this.#length = 0;
    if (bytes.length === 0) return;
    const text = bytes.toString();
    withheldData.addWhole(snapshot(bytes, encoding));
    withheldData.add(snapshot(text, encoding));
    // Any copy of a longer text holds its start. The members of longer JSON, or of a form, cannot be known.
    if (!isWhole) withheldData.isPastLimit ||= /^\s*[[{]/.test(text) || formValues(text).length > 0;
    try {
      withheldData.addWhole(snapshot(JSON.parse(text), encoding));
    } catch {
      // It is not JSON.
    }
  }
}

/** The values of a form, URL-encoded or multipart. Any other text has none. */
function formValues(text: string): string[] {
  if (/^[\w.%[\]+-]{1,256}=[^=]/.test(text) && !/\s/.test(text)) return [...new URLSearchParams(text).values()];
  const boundary = /^--[^\r\n]{1,70}(?=\r?\ncontent-)/i.exec(text)?.[0];
  const parts = boundary === undefined ? [] : text.split(boundary);
  return parts.flatMap((part) => /^\r?\n.*?\r?\n\r?\n(.+)/s.exec(part)?.[1] ?? []);
}

function objectsOf(value: unknown): object[] {
  return typeof value === "object" && value !== null ? [value, ...childObjects(value)] : [];
}
