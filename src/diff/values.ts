// Walks two decoded values side by side. What is ignored or unknown is made equal on both sides, so every change that
// is left is real. Each unknown place is reported as a `Doubt`.
import { extraProperties, isHiddenProperty, LIMITS, Placeholder } from "../format/index.js";
import { fitsWildcards, isPlainObject } from "../util/index.js";
import { type Change, changesBetween, memberPath, parsedJson, render } from "./changes.js";
import type { StageFilter } from "./ignore.js";
import { escapedKey, mayBeOneClass, plainLevel } from "./plain.js";
import type { Data } from "./vendor-fields.js";

interface CompareOptions {
  filter?: StageFilter;
  /** Leave out the vendors' ids and times, and a loopback URL's port, as well as what the user named. */
  ignoresNoise?: boolean;
  /** A secret was cut from one of the values, so a star may stand for anything. */
  hasCuts?: boolean;
  /** One value is in the first version of the encoding, which silently left out some properties. */
  acrossVersions?: boolean;
}

export interface Doubt {
  code: "placeholder" | "cut" | "not-recorded";
  /** Such as `result.rows is a placeholder (proxy)`. */
  reason: string;
  /** The kind of placeholder. */
  kind?: string;
}

interface ValueComparison {
  changes: Change[];
  doubts: Doubt[];
  /** A harmless cause of differing bytes was found: a minified class name, or shared references on one side only. */
  excused: boolean;
}

export function compareValues(name: string, a: unknown, b: unknown, options: CompareOptions = {}): ValueComparison {
  const walk = new PairWalk(options);
  const [before, after] = walk.pair(a, b, { path: name, keys: [name], depth: 0 });
  return { changes: changesBetween(name, before, after), doubts: walk.doubts, excused: walk.excused };
}

/** A decoded value as a change shows it. */
export function renderValue(value: unknown): string {
  return render(new PairWalk({}).pair(value, value, { path: "", keys: [], depth: 0 })[0]);
}

interface Position {
  path: string;
  /** The path without positions in lists, as a filter takes it. */
  keys: string[];
  depth: number;
}

type Pair = [unknown, unknown];

const COMPARED_ALREADY = Symbol("compared above");
const EVENTS = /^(data: ?)?\{.*\}\r?\n/m;
const LOOPBACK_PORT = /^(https?:\/\/(?:localhost|127\.0\.0\.1|\[::1\])):\d{5}(?=\/|$)/;

class PairWalk {
  readonly doubts: Doubt[] = [];
  excused = false;
  readonly #options: CompareOptions;
  /** The pairs of objects that were visited, each with the `Filter.contextOf` keys of those visits. */
  readonly #met = new Map<object, Map<object, Set<string>>>();

  constructor(options: CompareOptions) {
    this.#options = options;
  }

  pair(a: unknown, b: unknown, at: Position): Pair {
    const placeholder = [a, b].find((side) => side instanceof Placeholder);
    if (placeholder) return this.#unknown(placeholder, at);
    if (typeof a === "string" && typeof b === "string") return this.#texts(a, b, at);
    if (!isComposite(a) || !isComposite(b)) return [this.#alone(a, at), this.#alone(b, at)];
    if (this.#metBefore(a, b, at)) return [COMPARED_ALREADY, COMPARED_ALREADY];
    // Shared references can make a value deeper than the JSON that it was decoded from.
    if (at.depth > LIMITS.jsonDepth) return this.#unknown(new Placeholder("too-deep"), at);
    const [x, y] = this.#levels(a, b, at);
    const [moreX, moreY] = this.#more(a, b, at);
    if (Object.keys({ ...moreX, ...moreY }).length === 0) return [x, y];
    const withMore = (level: unknown, more: Data): Data => ({
      ...(isPlainObject(level) ? level : { $value: level }),
      ...more,
    });
    return [withMore(x, moreX), withMore(y, moreY)];
  }

  /** Makes a value plain when the other side has nothing of its kind to compare it with. */
  #alone(value: unknown, at: Position): unknown {
    return isComposite(value) ? this.pair(value, value, at)[0] : value;
  }

  #levels(a: object, b: object, at: Position): Pair {
    const { filter, ignoresNoise, hasCuts } = this.#options;
    const [x, y] = [a, b].map((side) => plainLevel(side, ignoresNoise ? filter : undefined));
    if (Array.isArray(x) && Array.isArray(y)) return this.#lists(x, y, at);
    if (isPlainObject(x) && isPlainObject(y)) return this.#objects(x, y, at);
    if (x instanceof Uint8Array && y instanceof Uint8Array) {
      const asText = (bytes: Uint8Array): string => Buffer.from(bytes).toString("latin1");
      return hasCuts && this.#isUnderCut(asText(x), asText(y), at) ? [x, x] : [x, y];
    }
    return x instanceof Date && y instanceof Date ? [x, y] : [this.#alone(a, at), this.#alone(b, at)];
  }

  #lists(a: unknown[], b: unknown[], { path, keys, depth }: Position): Pair {
    const [x, y]: [unknown[], unknown[]] = [[], []];
    for (let i = 0; i < Math.max(a.length, b.length); i++) {
      const at = { path: `${path}[${i}]`, keys, depth: depth + 1 };
      const [before, after] = this.pair(a[i], b[i], at);
      if (i < a.length) x.push(before);
      if (i < b.length) y.push(after);
    }
    return [x, y];
  }

  #objects(a: Data, b: Data, { path, keys, depth }: Position): [Data, Data] {
    const [x, y] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
    for (const key of new Set([...x.keys(), ...y.keys()])) {
      const at = {
        path: memberPath(path, key),
        keys: key === "$map" || key === "$set" ? keys : [...keys, key],
        depth: depth + 1,
      };
      if (at.keys !== keys && this.#options.filter?.drops(at.keys)) {
        x.delete(key);
        y.delete(key);
        continue;
      }
      if (this.#options.hasCuts && key.includes("*")) this.#doubt("cut", at, "had a secret cut from its name");
      const [before, after] =
        key === "$class" ? this.#classNames(x.get(key), y.get(key)) : this.pair(x.get(key), y.get(key), at);
      if (x.has(key)) x.set(key, before);
      if (y.has(key)) y.set(key, after);
    }
    return [Object.fromEntries(x), Object.fromEntries(y)];
  }

  /** Compares the extra properties that `extraProperties` gives. One that either side did not record is unknown on both. */
  #more(a: object, b: object, at: Position): [Data, Data] {
    const extras = (side: object): Map<string, unknown> =>
      new Map(extraProperties(side).map(([key, held]) => [escapedKey(key), held]));
    const [x, y] = [extras(a), extras(b)];
    for (const [key, held] of [...x, ...y]) {
      const unknown = isHiddenProperty(held) ? held : this.#options.acrossVersions && new Placeholder("not-recorded");
      if (unknown) for (const side of [x, y]) side.set(key, unknown);
    }
    return this.#objects(Object.fromEntries(x), Object.fromEntries(y), at);
  }

  #classNames(a: unknown, b: unknown): Pair {
    if (a === b || typeof a !== "string" || typeof b !== "string" || !mayBeOneClass(a, b)) return [a, b];
    this.excused = true;
    this.#options.filter?.note("class name", "changed by a minifier");
    return [a, a];
  }

  /** A stage may return a vendor's JSON as text. Text from which nothing is dropped stays as it is. */
  #texts(a: string, b: string, at: Position): Pair {
    const { filter, ignoresNoise, hasCuts } = this.#options;
    if (a === b && !hasCuts) return [a, b];
    let [x, y] = [a, b];
    if (filter && ignoresNoise && [a, b].some((text) => LOOPBACK_PORT.test(text))) {
      filter.note("port", "URL of a server on this machine");
      [x, y] = [a.replace(LOOPBACK_PORT, "$1"), b.replace(LOOPBACK_PORT, "$1")];
    }
    const [jsonX, jsonY] = filter ? [parsedJson(x), parsedJson(y)] : [];
    if (filter && jsonX && jsonY) {
      const [dropped, doubts] = [filter.dropped, this.doubts.length];
      const kept = this.pair(jsonX, jsonY, at);
      if (filter.dropped > dropped) return [JSON.stringify(kept[0]), JSON.stringify(kept[1])];
      this.doubts.length = doubts;
    }
    if (filter && EVENTS.test(x) && EVENTS.test(y)) return this.#events(x, y, at);
    return hasCuts && this.#isUnderCut(x, y, at) ? [x, x] : [x, y];
  }

  /** Server-sent events and JSON lines: each line's data is a text of its own. */
  #events(a: string, b: string, at: Position): Pair {
    const pieces = (text: string): string[] => text.split(/((?:^|\n)data: ?|\n)/);
    const [x, y] = this.#lists(pieces(a), pieces(b), at) as [string[], string[]];
    return [x.join(""), y.join("")];
  }

  /** Whether the texts could be equal under their stars. If so, that shows neither a change nor sameness. */
  #isUnderCut(a: string, b: string, at: Position): boolean {
    const under = (a.includes("*") && fitsWildcards(a, b)) || (b.includes("*") && fitsWildcards(b, a));
    if (under) this.#doubt("cut", at, "had a secret cut from it");
    return under;
  }

  #unknown(placeholder: Placeholder, at: Position): Pair {
    const { kind, name } = placeholder;
    if (kind === "not-recorded") this.#doubt("not-recorded", at, "is not recorded in one of the runs");
    else this.#doubt("placeholder", at, `is a placeholder${at.depth > 0 ? ` (${name ?? kind})` : ""}`, kind);
    return [placeholder, placeholder];
  }

  #doubt(code: Doubt["code"], { path }: Position, problem: string, kind?: string): void {
    this.doubts.push({ code, reason: `${path} ${problem}`, kind });
  }

  /** A pair that was visited is not walked again, unless the filter could drop other members at this path. */
  #metBefore(a: object, b: object, { keys }: Position): boolean {
    const partners = this.#met.get(b) ?? new Map<object, Set<string>>();
    const contexts = partners.get(a) ?? new Set<string>();
    this.excused ||= partners.size > 0 && this.#options.acrossVersions === true;
    this.#met.set(b, partners.set(a, contexts));
    const context = this.#options.filter?.contextOf(keys) ?? "";
    if (contexts.has(context)) return true;
    contexts.add(context);
    return false;
  }
}

const isComposite = (value: unknown): value is object => typeof value === "object" && value !== null;
