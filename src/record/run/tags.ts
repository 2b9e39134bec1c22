// A run's tags, such as its user. Each record holds the tags that were set since the record before.
import { LIMITS, type Tags } from "../../format/index.js";
import type { CutText } from "../call/facts.js";
import type { OwnAdditions } from "../chain/chain.js";
import { badArgument, isObjectOrFunction, misuse, overLimit } from "../errors.js";

/** `--tag KEY=VALUE` could not find a tag whose name holds "=". */
const NAME = /^[^\s=\p{C}]{1,128}$/u;

/** A tag whose value is `undefined`, as that of a header which was not sent, is skipped. */
export function checkTags(what: string, tags: unknown): Tags {
  if (!isObjectOrFunction(tags) || Symbol.iterator in tags) throw badArgument(what, "an object of strings", tags);
  const entries = Object.entries(tags).filter(([, value]) => value !== undefined);
  for (const [name, value] of entries) {
    if (!NAME.test(name)) throw badArgument("A tag's name", 'up to 128 characters, with no space or "="', name);
    const tag = `The tag ${JSON.stringify(name)}`;
    if (typeof value !== "string") throw misuse(`${tag} must be a string. Use String().`);
    if (value.length > LIMITS.tagLength) throw overLimit(`${tag} is longer than ${LIMITS.tagLength} characters.`);
  }
  return Object.fromEntries(entries);
}

export class RunTags {
  readonly #values = new Map<string, string>();
  readonly #unwritten = new Map<string, string>();
  readonly #clean: CutText;

  constructor(clean: CutText) {
    this.#clean = clean;
  }

  set(tags: Tags): void {
    const changed = Object.entries(tags).filter(([name, value]) => this.#values.get(name) !== value);
    const added = changed.filter(([name]) => !this.#values.has(name));
    if (this.#values.size + added.length > LIMITS.tagsInRun) {
      throw overLimit(`A run has at most ${LIMITS.tagsInRun} tags. Record the rest with current().assert().`);
    }
    for (const [name, value] of changed) {
      this.#values.set(name, value);
      this.#unwritten.set(name, value);
    }
  }

  get hasUnwritten(): boolean {
    return this.#unwritten.size > 0;
  }

  /** The tags that no record holds yet, without secrets and withheld data. */
  unwritten(): Tags {
    const cleanTag = ([name, value]: [string, string]): string[] => [this.#clean(name), this.#clean(value, name)];
    return Object.fromEntries(Array.from(this.#unwritten, cleanTag));
  }

  addTo(additions: OwnAdditions): void {
    if (!this.hasUnwritten) return;
    const tags = this.unwritten();
    additions.tags = tags;
    const wasCut = [...this.#unwritten].some(([name, value]) => tags[name] !== value.toWellFormed());
    if (wasCut) additions.cut_from = [...(additions.cut_from ?? []), "tags"];
  }

  markWritten(): void {
    this.#unwritten.clear();
  }
}
