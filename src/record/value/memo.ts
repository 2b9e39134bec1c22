// The encoder's cache for one run. An agent passes its whole history on each turn, and a stream's items are alike.
// Only strings, keys and numbers are cached, never objects, since the application may change those between calls.
import { isOrdinaryName, type Secrets } from "../../redact/index.js";
import { RunDigests } from "../chain/digests.js";
import type { Property } from "./fields.js";
import { Layouts, type ObjectLayout } from "./layout.js";
import type { Numbers } from "./numbers.js";

/** In characters. A full cache evicts nothing, which suits a history that is read from its start each time. */
const CAPACITY = 2 ** 21;
const MAX_NUMBERS = 2 ** 14;
const ENTRY_COST = 64;

/** Rows and API answers have the same members in every run. Keys that could be data, such as ids, stay with their run. */
let commonLayouts: Layouts | undefined;
const MEMBER_NAME = /^[A-Za-z_$-]{1,32}$/;
const MAX_COMMON_KEYS = 32;
const MAX_COMMON_LAYOUTS = 512;

interface CleanString {
  field: string | undefined;
  holder: string | undefined;
  quoted: string;
}

/** Holds only strings and keys in which no secret was found by its shape or by its field's name. */
export class EncoderCache {
  readonly digests = new RunDigests();
  readonly #secrets: Secrets;
  readonly #strings = new Map<string, CleanString>();
  readonly #layouts = new Layouts();
  #lastNumbers: { numbers: Numbers; text: string } | undefined;
  #patternCount = 0;
  #room = CAPACITY;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  quoted(text: string, field: string | undefined, holder: string | undefined): string | undefined {
    this.#forgetIfStale();
    const known = this.#strings.get(text);
    if (known === undefined || (known.field === field && known.holder === holder)) return known?.quoted;
    // A tool call's id comes back under another name.
    return isOrdinaryName(field) && isOrdinaryName(holder) ? known.quoted : undefined;
  }

  addString(text: string, clean: CleanString): void {
    if (this.#strings.has(text) || this.#takeRoom(text.length)) this.#strings.set(text, clean);
  }

  layoutOf(fields: readonly Property[]): ObjectLayout | undefined {
    this.#forgetIfStale();
    return (this.#patternCount === 0 ? commonLayouts?.find(fields) : undefined) ?? this.#layouts.find(fields);
  }

  addLayout(layout: ObjectLayout): void {
    if (layout.keys.length <= MAX_COMMON_KEYS && layout.keys.every((key) => MEMBER_NAME.test(key))) {
      if (commonLayouts === undefined || commonLayouts.count >= MAX_COMMON_LAYOUTS) commonLayouts = new Layouts();
      commonLayouts.add(layout);
    }
    if (this.#takeRoom(layout.size + ENTRY_COST * layout.keys.length)) this.#layouts.add(layout);
  }

  /** An embedding is one stage's result and then the next one's argument. `numbers` must be the encoder's own copy. */
  numbers(numbers: Numbers, write: (numbers: Numbers) => string): string {
    const last = this.#lastNumbers;
    if (last?.numbers.length === numbers.length && numbers.every((each, i) => Object.is(each, last.numbers[i])))
      return last.text;
    const text = write(numbers);
    if (numbers.length <= MAX_NUMBERS) this.#lastNumbers = { numbers, text };
    return text;
  }

  clear(): void {
    this.#lastNumbers = undefined;
    this.digests.clear();
    this.#strings.clear();
    this.#layouts.clear();
    this.#room = CAPACITY;
  }

  /** A new pattern may match a cached string. A new secret value needs no reset: those are searched for afterwards, in the whole encoding. */
  #forgetIfStale(): void {
    if (this.#patternCount === this.#secrets.patternCount) return;
    this.#patternCount = this.#secrets.patternCount;
    this.clear();
  }

  #takeRoom(characters: number): boolean {
    if (characters + ENTRY_COST > this.#room) return false;
    this.#room -= characters + ENTRY_COST;
    return true;
  }
}
