// The order in which an object's members are written. It depends on the keys alone, so similar objects share it.
import { compareCodePoints } from "../../util/index.js";
import type { Property } from "./fields.js";

const MAX_LAYOUTS_PER_FIRST_KEY = 8;

export interface EncodedMember {
  key: string;
  text: string;
}

/** A canonical JSON object, from members whose values are encoded already. */
export function objectText(members: EncodedMember[]): string {
  const sorted = members.sort((a, b) => compareCodePoints(a.key, b.key));
  return `{${sorted.map(({ key, text }) => `${JSON.stringify(key)}:${text}`).join()}}`;
}

export class ObjectLayout {
  readonly keys: readonly string[];
  /** The length of all the keys. */
  readonly size: number;
  /** The keys as they are written: a key that looks like a tag is escaped. */
  readonly #names: string[];
  /** The tag that gives the keys' own order, unless that is the sorted one. */
  readonly #order: EncodedMember[];
  /** A template of the object's text: what comes before each value, and the index of that value's key. */
  readonly #slots: { before: string; index: number }[] = [];
  readonly #end: string;

  constructor(keys: readonly string[]) {
    this.keys = keys;
    this.size = keys.reduce((sum, key) => sum + key.length, 0);
    this.#names = keys.map((key) => (key.startsWith("$") ? `$${key}` : key));
    const sorted = this.#names.map((key, index) => ({ key, index })).sort((a, b) => compareCodePoints(a.key, b.key));
    const ranks = new Array<number>(keys.length);
    for (const [rank, { index }] of sorted.entries()) ranks[index] = rank;
    this.#order = ranks.some((rank, index) => rank !== index) ? [{ key: "$order", text: `"${ranks.join()}"` }] : [];
    // JSON never holds a raw line break, so one can stand for each value.
    const pieces = this.withTags(
      keys.map(() => "\n"),
      [],
    ).split("\n");
    for (const [rank, { index }] of sorted.entries()) this.#slots.push({ before: pieces[rank] as string, index });
    this.#end = pieces.at(-1) as string;
  }

  fits(fields: readonly Property[]): boolean {
    if (this.keys.length !== fields.length) return false;
    for (let i = 0; i < fields.length; i++) if ((fields[i] as Property)[0] !== this.keys[i]) return false;
    return true;
  }

  /** `values` are the texts of the keys' values. */
  text(values: readonly string[]): string {
    let text = "";
    for (const { before, index } of this.#slots) text += before + values[index];
    return text + this.#end;
  }

  withTags(values: readonly string[], tags: EncodedMember[]): string {
    return objectText([
      ...this.#names.map((key, index) => ({ key, text: values[index] as string })),
      ...this.#order,
      ...tags,
    ]);
  }
}

export class Layouts {
  count = 0;
  readonly #byFirstKey = new Map<string | undefined, ObjectLayout[]>();

  find(fields: readonly Property[]): ObjectLayout | undefined {
    return this.#byFirstKey.get(fields[0]?.[0])?.find((layout) => layout.fits(fields));
  }

  /** The oldest of too many similar layouts gives way. */
  add(layout: ObjectLayout): void {
    const alike = this.#byFirstKey.get(layout.keys[0]) ?? [];
    this.#byFirstKey.set(layout.keys[0], [...alike.slice(1 - MAX_LAYOUTS_PER_FIRST_KEY), layout]);
    this.count++;
  }

  clear(): void {
    this.#byFirstKey.clear();
    this.count = 0;
  }
}
