// The secrets that one run knows, and the search for them. docs/secrets.md says how far each kind reaches.
import type { Span } from "../format/index.js";
import { secretsInField } from "./fields.js";
import { isMasked, looksLikePassword, looksRandom } from "./looks.js";
import { Matcher } from "./matcher.js";
import { namesPassword, surelyNamesCredential } from "./names.js";
import { globalCopy, matchesInBytes, matchesInText } from "./patterns.js";
import { RecentBytes } from "./recent-bytes.js";
import { recognise, recogniseBytes } from "./recognise.js";
import { environmentSecrets, sharedSecrets } from "./shared.js";
import { inUtf8, mask, mergeSpans, type Recognised } from "./spans.js";

/** A shorter value could be anyone's ordinary text, so it never reaches another run. */
const MIN_SHARED_LENGTH = 12;
const MIN_PASSWORD_LENGTH = 4;
const MAX_PASSWORDS = 64;
export const MAX_SECRET_LENGTH = 8192;
/** A search in windows assumes that no match of a shape or a pattern is longer than this. */
const MAX_SHAPE_BYTES = 32 * 2 ** 10;

export class Secrets {
  /** When this run's newest secret became known. Bytes that were searched before then may hold it. */
  lastLearned = 0;
  /** Called when `lastLearned` has risen. */
  onLearned: (() => void) | undefined;
  /**
   * The passwords that the run was given, however plain. They are cut only from drivers' calls: a visitor chooses the
   * password, and could otherwise have any word cut from the evidence.
   */
  passwords: Secrets | undefined;
  hasDriverCalls = false;
  /** Long bodies that held no secret. */
  readonly cleanBodies = new RecentBytes<undefined>();
  #findsPasswords = false;
  readonly #shared = sharedSecrets();
  /** This run's own secrets, which stay even if the shared list evicts them. */
  readonly #own = new Set<string>();
  readonly #guessed = new Set<string>();
  /** Secrets that only the shared list searches for as yet, and its turnover when the first of them was learned. */
  readonly #borrowed: string[] = [];
  #borrowedSince: number | undefined;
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
   * Changes when this run learns a secret, or the process learns one from options or the environment. Bytes that were
   * searched under the current generation need no second search. No two runs share a generation.
   */
  get generation(): number {
    if (this.#shared.lastCertain > this.#generation) this.#generation = this.#shared.tick();
    return this.#generation;
  }

  /** A cache key: what `findInField` finds in a text changes only when this does. */
  get patternCount(): number {
    return this.#patterns.length;
  }

  /** No match is longer, in bytes. */
  get longest(): number {
    return Math.max(MAX_SHAPE_BYTES, this.#matcher.longest, this.#shared.matcher.longest);
  }

  /** What this run alone knows, as `add` takes it. */
  get own(): (string | RegExp)[] {
    return [...this.#own, ...this.#patterns];
  }

  learnEnvironment(): this {
    for (const value of environmentSecrets()) {
      if (value.length >= MIN_SHARED_LENGTH && isSearchable(value))
        this.#noteLearned(this.#shared.remember(value, "variable"));
      else if (isDistinctive(value)) this.#keep(value);
    }
    return this;
  }

  /** Adds a secret for this run alone, however short or plain it is. */
  add(secret: string | RegExp): void {
    if (typeof secret === "string") this.#keep(secret);
    else {
      this.#patterns.push(globalCopy(secret));
      this.ageWrittenFiles();
    }
  }

  /** Marks all that has been searched so far as due for another search. */
  ageWrittenFiles(): void {
    this.#noteLearned(this.#shared.tick());
  }

  /** A credential that this run sends or fetches. It is cut from the whole run, and from others if it looks random. */
  send(value: string): void {
    if (this.#own.has(value)) return;
    const since = isSearchable(value) && looksRandom(value) ? this.#shared.remember(value, "sent") : undefined;
    if (since !== undefined) {
      this.#own.add(value);
      this.#borrow(value);
      // Every run sends the same key. Dating it from when the process first learned it saves a second search.
      this.#noteLearned(since);
    } else if (isDistinctive(value)) this.#keep(value);
  }

  /**
   * A value that a stranger may have written. It is cut elsewhere only if it looks random. `isNew`: it has only just
   * been issued, so no file that the run has written can hold it.
   */
  guess(value: string, { isNew = false } = {}): void {
    if (this.#guessed.has(value) || !isSearchable(value) || !looksRandom(value)) return;
    // A copy: a slice would keep alive the whole text that it came from.
    const copy = structuredClone(value);
    this.#guessed.add(copy);
    const since = this.#shared.remember(value, "guessed");
    this.#borrow(copy);
    if (since === undefined) this.#keepBorrowed();
    this.#noteLearned(since ?? this.#shared.tick(), isNew);
  }

  /** Leaves the search to the shared list, so that bytes are not scanned twice for one secret. */
  #borrow(value: string): void {
    this.#borrowed.push(value);
    this.#borrowedSince ??= this.#shared.turnover;
  }

  /** A run forgets no secret but a guess that is too slow to search for. Most runs end before the shared list could. */
  #keepBorrowed(): void {
    for (const value of this.#borrowed.splice(0))
      if (!this.#matcher.addSpellings(value) && !this.#own.has(value)) this.#matcher.deleteSpellings(value);
    this.#borrowedSince = undefined;
  }

  #keep(value: string): void {
    if (this.#own.has(value)) return;
    this.#own.add(value);
    for (const piece of piecesOf(value)) this.#matcher.addSpellings(piece);
    this.#noteLearned(this.#shared.tick());
  }

  #noteLearned(since = 0, isNew = false): void {
    if (since > this.#generation) this.#generation = this.#shared.tick();
    if (isNew || since <= this.lastLearned) return;
    this.lastLearned = since;
    this.onLearned?.();
  }

  /** Every secret in `bytes`, in order. `brokenOff`: the bytes may end in the middle of a secret. */
  find(bytes: Uint8Array, brokenOff = false): Span[] {
    const recognised = this.learn(recogniseBytes(bytes));
    return mergeSpans([...recognised, ...this.findKnown(bytes, brokenOff)]);
  }

  /** Only what this run knows by value or by pattern: all that a second search of the same bytes could add. */
  findKnown(bytes: Uint8Array, brokenOff = false): Span[] {
    const values = this.findValues(bytes, brokenOff);
    return this.#patterns.length === 0 ? values : mergeSpans([...values, ...matchesInBytes(this.#patterns, bytes)]);
  }

  findValues(bytes: Uint8Array, brokenOff = false): Span[] {
    if (this.#borrowedSince !== undefined && this.#shared.mayHaveEvicted(this.#borrowedSince)) this.#keepBorrowed();
    const found = [...this.#shared.matcher.find(bytes, brokenOff), ...this.#matcher.find(bytes, brokenOff)];
    const passwords = this.#findsPasswords && this.passwords?.findValues(bytes, brokenOff);
    return mergeSpans(passwords ? found.concat(passwords) : found);
  }

  /**
   * The secrets that one string shows by its form or its field's name, as spans of its UTF-8. Known values are left
   * to one search of the whole encoded value. `holder` is the name of the list or map that it lies in.
   */
  findInField(text: string, name?: string, holder?: string): Span[] {
    const found = this.learn(secretsInField(text, name, holder).concat(recognise(text)));
    if (found.length > 0 && name !== undefined) this.notePassword(name, text);
    const all = this.#patterns.length === 0 ? found : found.concat(matchesInText(this.#patterns, text));
    return all.length === 0 ? all : inUtf8(text, all);
  }

  notePassword(name: string, value: string): void {
    if (!namesPassword(name) || value.length < MIN_PASSWORD_LENGTH || !isSearchable(value)) return;
    this.passwords ??= new Secrets();
    if (this.passwords.#own.size >= MAX_PASSWORDS || this.passwords.#own.has(value)) return;
    this.passwords.add(value);
    if (this.hasDriverCalls) this.ageWrittenFiles();
  }

  /** While `search` runs, the passwords count as known values. */
  withPasswords(search: () => void): void {
    this.#findsPasswords = true;
    try {
      search();
    } finally {
      this.#findsPasswords = false;
    }
  }

  /** Under a name such as `privateKey`, all the bytes are the secret. */
  findInBytes(bytes: Uint8Array, name = ""): Span[] {
    const isKey = surelyNamesCredential(name) && !bytes.every((byte) => byte === 0x2a);
    return isKey ? [{ start: 0, end: bytes.length }] : this.find(bytes);
  }

  /** Remembers the values of recognised secrets, and returns the spans to cut. */
  learn(found: readonly Recognised[]): Span[] {
    if (found.length === 0) return [];
    for (const { rule, guesses = [] } of found) {
      for (const value of guesses) {
        if (rule === "secret-manager") this.send(value);
        else if (rule === "privatekey") this.#keep(value);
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

  /** For a text that has been cut before: overwrites only what is known by value or by pattern. */
  cutKnown(text: string): string {
    const bytes = Buffer.from(text);
    const spans = this.findKnown(bytes);
    return spans.length === 0 ? text : mask(bytes, spans).toString();
  }

  /** As `cutText`, but leaves what is only guessed to be a secret. A user's id may well be a cookie too. */
  cutTag(text: string, name = ""): string {
    const whole = text.toWellFormed();
    const bytes = Buffer.from(whole);
    const isCertain = ({ start, end }: Span): boolean => {
      const value = bytes.toString("utf8", start, end);
      const isEvictedGuess = this.#guessed.has(value) && !this.#shared.knows(value);
      return this.#own.has(value) || !(isEvictedGuess || this.#shared.isGuess(value));
    };
    const shown = this.findInField(whole, surelyNamesCredential(name) ? name : undefined);
    const spans = [...shown, ...this.findValues(bytes).filter(isCertain)];
    return spans.length === 0 ? whole : mask(bytes, spans).toString();
  }

  /** Frees the secrets of a closed run, whose async context may live on for long. */
  clear(): void {
    this.onLearned = this.passwords = undefined;
    this.cleanBodies.clear();
    this.#own.clear();
    this.#guessed.clear();
    this.#borrowed.length = 0;
    this.#matcher = new Matcher();
  }
}

/** False for the `ollama` or `EMPTY` that is given as a local server's key. */
function isDistinctive(value: string): boolean {
  return !isMasked(value) && (value.length >= MIN_SHARED_LENGTH || (value.length >= 8 && looksLikePassword(value)));
}

function isSearchable(value: string): boolean {
  return value.length <= MAX_SECRET_LENGTH && !isMasked(value);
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

/** Cuts secrets from a text that belongs to no run. */
export function cutText(text: string): string {
  return new Secrets().cutText(text);
}
