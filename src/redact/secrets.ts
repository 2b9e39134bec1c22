// R9: what one run takes for a secret, and finding it. docs/secrets.md explains the three kinds.
import type { Span } from "../format/index.js";
import { environmentSecrets } from "./environment.js";
import { isCut, looksLikePassword, looksRandom } from "./looks.js";
import { Matcher } from "./matcher.js";
import { inField } from "./named.js";
import { surelyNamesCredential } from "./names.js";
import { matchesInBytes, matchesInText, searchable } from "./patterns.js";
import { recognise, recogniseBytes } from "./recognise.js";
import type { Recognised } from "./recognised.js";
import { sharedSecrets } from "./shared.js";
import { inUtf8, mask, mergeSpans } from "./spans.js";
import { spellings } from "./spellings.js";

/** A shorter value could be anyone's ordinary text, so it never reaches another run. */
const MIN_SHARED_LENGTH = 12;
export const MAX_SECRET_LENGTH = 8192;
/** What a shape or a pattern matches is taken to be no longer than this, where bytes are searched in windows. */
const MAX_SHAPE_BYTES = 32 * 2 ** 10;

export class Secrets {
  /** When the newest secret that this run met became known. What was searched before then may hold it. */
  lastLearned = 0;
  readonly #shared = sharedSecrets();
  /** What holds for this run whatever the process forgets. */
  readonly #own = new Set<string>();
  #matcher = new Matcher();
  readonly #patterns: RegExp[] = [];
  #generation = this.#shared.tick();

  /** Knows what the process knows, and the secrets that a run's options name. */
  constructor(named: readonly (string | RegExp)[] = []) {
    for (const secret of named) {
      this.add(secret);
      if (typeof secret === "string" && secret.length >= MIN_SHARED_LENGTH) this.#shared.remember(secret, "named");
    }
  }

  /**
   * Changes when this run learns a secret, or the process a certain one. Until then, what was searched needs no
   * second look. No two runs ever have the same.
   */
  get generation(): number {
    if (this.#shared.lastCertain > this.#generation) this.#generation = this.#shared.tick();
    return this.#generation;
  }

  /** What `findInField` finds in a text changes only when this does. */
  get patternCount(): number {
    return this.#patterns.length;
  }

  /** No match is longer, in bytes. */
  get longest(): number {
    return Math.max(MAX_SHAPE_BYTES, this.#matcher.longest, this.#shared.matcher.longest);
  }

  learnEnvironment(): this {
    for (const value of environmentSecrets()) {
      if (value.length >= MIN_SHARED_LENGTH && isFit(value)) this.#met(this.#shared.remember(value, "variable"));
      else if (isDistinct(value)) this.#keep(value);
    }
    return this;
  }

  /** For this run alone, however short or plain it is. */
  add(secret: string | RegExp): void {
    if (typeof secret === "string") this.#keep(secret);
    else {
      this.#patterns.push(searchable(secret));
      this.#generation = this.#shared.tick();
    }
  }

  /** A credential that this run sends or fetches. It is cut from the whole run, and from others if it looks random. */
  send(value: string): void {
    if (this.#own.has(value)) return;
    const since = isFit(value) && looksRandom(value) ? this.#shared.remember(value, "sent") : undefined;
    // Each run sends the same key again. That it was known already spares the run a second search.
    if (isDistinct(value)) this.#keep(value, since);
  }

  /**
   * A value that a stranger may have written. It is cut elsewhere only if it looks random. `isNew`: it has only just
   * been issued, so no file that the run has written can hold it.
   */
  guess(value: string, { isNew = false } = {}): void {
    if (!isFit(value) || !looksRandom(value)) return;
    const { lastLearned } = this;
    this.#met(this.#shared.remember(value, "guessed"));
    if (isNew) this.lastLearned = lastLearned;
  }

  #keep(value: string, since = this.#shared.tick()): void {
    if (this.#own.has(value)) return;
    this.#own.add(value);
    for (const spelling of piecesOf(value).flatMap(spellings)) this.#matcher.add(spelling);
    this.#met(since);
  }

  #met(since = 0): void {
    this.lastLearned = Math.max(this.lastLearned, since);
    if (since > this.#generation) this.#generation = this.#shared.tick();
  }

  /** Every secret in `bytes`, in order. `brokenOff`: the last may be cut short by the end. */
  find(bytes: Uint8Array, brokenOff = false): Span[] {
    const recognised = this.learn(recogniseBytes(bytes));
    return mergeSpans([...recognised, ...this.findKnown(bytes, brokenOff)]);
  }

  /** Only what this run knows by value or by pattern: all that a second look at the same bytes could add. */
  findKnown(bytes: Uint8Array, brokenOff = false): Span[] {
    const values = this.findValues(bytes, brokenOff);
    return this.#patterns.length === 0 ? values : mergeSpans([...values, ...matchesInBytes(this.#patterns, bytes)]);
  }

  findValues(bytes: Uint8Array, brokenOff = false): Span[] {
    return mergeSpans([...this.#shared.matcher.find(bytes, brokenOff), ...this.#matcher.find(bytes, brokenOff)]);
  }

  /**
   * What a string of a value gives away by its form or its place, as spans of its UTF-8. Known values are left to one
   * search of the whole. `holder` is the name of the list or map that it lies in.
   */
  findInField(text: string, name?: string, holder?: string): Span[] {
    const found = this.learn(inField(text, name, holder).concat(recognise(text)));
    const all = this.#patterns.length === 0 ? found : found.concat(matchesInText(this.#patterns, text));
    return all.length === 0 ? all : inUtf8(text, all);
  }

  /** Bytes are a secret as a whole under such a name as `privateKey`. */
  findInBytes(bytes: Uint8Array, name = ""): Span[] {
    const isKey = surelyNamesCredential(name) && !bytes.every((byte) => byte === 0x2a);
    return isKey ? [{ start: 0, end: bytes.length }] : this.find(bytes);
  }

  /** Takes the guesses, and gives the spans to cut. */
  learn(found: readonly Recognised[]): Span[] {
    if (found.length === 0) return [];
    for (const { rule, guesses = [] } of found) {
      for (const value of guesses) {
        if (rule === "secret-manager") this.send(value);
        else this.guess(value);
      }
    }
    return found.flatMap((secret) => secret.cuts ?? secret);
  }

  /** Well-formed text with every secret overwritten. */
  cutText(text: string, name?: string, holder?: string): string {
    const whole = text.toWellFormed();
    const bytes = Buffer.from(whole);
    const spans = [...this.findInField(whole, name, holder), ...this.findValues(bytes)];
    return spans.length === 0 ? whole : mask(bytes, spans).toString();
  }

  /** The run has closed, and its context may outlive it for long. */
  clear(): void {
    this.#own.clear();
    this.#matcher = new Matcher();
  }
}

/** Unlike the `ollama` or `EMPTY` that stands in for a local server's key. */
function isDistinct(value: string): boolean {
  return !isCut(value) && (value.length >= MIN_SHARED_LENGTH || (value.length >= 8 && looksLikePassword(value)));
}

function isFit(value: string): boolean {
  return value.length <= MAX_SECRET_LENGTH && !isCut(value);
}

/** A long secret is searched for in pieces, which together cover it. */
function piecesOf(secret: string): string[] {
  if (secret.length <= MAX_SECRET_LENGTH) return [secret];
  const characters = [...secret];
  const size = MAX_SECRET_LENGTH / 2;
  return Array.from({ length: Math.ceil(characters.length / size) }, (_, i) => {
    const start = Math.min(i * size, characters.length - size);
    return characters.slice(start, start + size).join("");
  });
}

/** For text that belongs to no run. */
export function cutText(text: string): string {
  return new Secrets().cutText(text);
}
