// A run's tags, such as its user. Each record holds the tags that were set since the record before.
import { LIMITS, shortTagValue, type Tags } from "../../format/index.js";
import { unlessEmpty } from "../../util/index.js";
import type { CutText } from "../call/facts.js";
import type { OwnAdditions } from "../chain/chain.js";
import { badArgument, isObjectOrFunction, overLimit, warn } from "../errors.js";

/** `--tag KEY=VALUE` could not find a tag whose name holds "=". */
const NAME = /^[^\s=\p{C}]{1,128}$/u;

/** A value may come from a visitor, so none is refused. One that is missing, as a header that was not sent, is skipped. */
export function checkTags(what: string, tags: unknown): Tags {
  if (!isObjectOrFunction(tags) || Symbol.iterator in tags) throw badArgument(what, "an object of strings", tags);
  const entries = Object.entries(tags).filter(([, value]) => value !== undefined && value !== null);
  return Object.fromEntries(entries.map(([name, value]) => [checkedName(name), textOf(name, value)]));
}

export function isTagName(name: string): boolean {
  return NAME.test(name);
}

function checkedName(name: string): string {
  if (isTagName(name)) return name;
  throw badArgument("A tag's name", 'up to 128 characters, with no space or "="', name);
}

function textOf(name: string, value: unknown): string {
  if (!isObjectOrFunction(value)) return String(value);
  warn("bad-tag", `The tag ${JSON.stringify(name)} was given an object, and is stored as "[object]". Give a string.`);
  return "[object]";
}

export class RunTags {
  readonly #values = new Map<string, string>();
  readonly #unwritten = new Map<string, string>();
  /** Values that were replaced before a record held them. The run must still be found by each. */
  #replaced: Tags[] = [];
  readonly #clean: CutText;

  constructor(clean: CutText) {
    this.#clean = clean;
  }

  /** Returns the tags that are new or have changed. */
  set(tags: Tags): Tags {
    const changed = Object.entries(tags).filter(([name, value]) => this.#values.get(name) !== value);
    const added = changed.filter(([name]) => !this.#values.has(name));
    if (this.#values.size + added.length > LIMITS.tagsInRun) {
      throw overLimit(`A run has at most ${LIMITS.tagsInRun} tags. Record the rest with current().assert().`);
    }
    for (const [name, value] of changed) {
      const earlier = this.#unwritten.get(name);
      if (earlier !== undefined) this.#replaced.push({ [name]: earlier });
      this.#values.set(name, value);
      this.#unwritten.set(name, value);
    }
    return Object.fromEntries(changed);
  }

  /** The latest value of each tag, as it would be stored now. */
  get latest(): Tags {
    return this.stored(Object.fromEntries(this.#values));
  }

  get hasUnwritten(): boolean {
    return this.#unwritten.size > 0;
  }

  /** Tags as they are stored: without secrets and withheld data, and no longer than the limit. */
  stored(tags: Tags): Tags {
    const store = ([name, value]: [string, string]): string[] => [
      this.#clean(name),
      shortTagValue(this.#clean(value, name)),
    ];
    return Object.fromEntries(Object.entries(tags).map(store));
  }

  addTo(additions: OwnAdditions): void {
    if (!this.hasUnwritten) return;
    const given = [Object.fromEntries(this.#unwritten), ...this.#replaced];
    const stored = given.map((tags) => this.stored(tags));
    additions.tags = stored[0];
    additions.replaced_tags = unlessEmpty(stored.slice(1));
    const wasCut = given.some((tags, at) =>
      Object.entries(tags).some(([name, value]) => stored[at]?.[name] !== shortTagValue(value)),
    );
    if (wasCut) additions.cut_from = [...(additions.cut_from ?? []), "tags"];
  }

  markWritten(): void {
    this.#unwritten.clear();
    this.#replaced = [];
  }
}
