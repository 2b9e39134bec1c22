// From a run to the origin of each passage of its prompts and arguments. Only copied text is seen.
import { type Span, TRUST_CLASSES } from "../../format/index.js";
import type { StoredRecord, StoredRun } from "../../read/index.js";
import { grouped, memoized } from "../../util/index.js";
import { asAddedText, asEarlierTurn, type TextOrigin } from "./classes.js";
import { type Folded, folder } from "./fold.js";
import type { Leaf } from "./leaves.js";
import {
  addressesIn,
  isShortString,
  isWordBoundary,
  MIN_STRING_LENGTH,
  type OwnedSpan,
  PASSAGE_LENGTH,
  PassageIndex,
  ShortStrings,
} from "./matches.js";
import { compareMoments } from "./order.js";
import { type Place, placesOf } from "./places.js";

/** Goes with every result. */
export const ONLY_COPIES = "Only copied text is seen, and a paraphrase is not";

/** The index takes up to 22 bytes for each character. */
const MAX_CHARACTERS = 2 ** 25;

/** A part of a text, by string indices, with the place where it was first seen. */
export interface TracedPassage extends Span {
  origin: TextOrigin;
  source: Place;
  /** All that it shares with that place, of which still earlier places may have had the ends. */
  shared: Span;
}

export interface TracedLeaf extends Leaf {
  /** In order, and never overlapping. What lies between them is white space, punctuation or part of a word. */
  passages: TracedPassage[];
}

export interface TracedPlace extends Place {
  leaves: TracedLeaf[];
}

/**
 * Every place of a run in the order of seeing, with the origin of each passage. It reads nothing but the run, and
 * the runs that it continues, whose places come first.
 */
export async function traceCopies(run: StoredRun, continued: readonly StoredRun[] = []): Promise<TracedPlace[]> {
  let places: Place[] = [];
  for (const each of continued) places = places.concat(await placesOf(each));
  for (const { origin } of places) origin.place += " before this continuation";
  places = places.concat(await placesOf(run));
  const fold = memoized(folder());
  const texts = new Set<string>();
  let length = 0;
  for (const place of places) {
    place.leaves = place.leaves.filter((leaf) => {
      const { text } = fold(leaf.text);
      if (texts.has(text)) return true;
      if (length + text.length > MAX_CHARACTERS) {
        place.unseen ??= `the run has more than ${grouped(MAX_CHARACTERS)} characters of distinct text`;
        return false;
      }
      length += text.length;
      return texts.add(text);
    });
  }
  const finder = new OriginFinder(fold, length, new Set([...texts].filter(isShortString)));
  return places.map((place) => finder.trace(place));
}

/** One string at one place. It owns whatever it is the first to have. */
interface Owner {
  /** Its number in the order of seeing. */
  id: number;
  /** Of overlapping matches, the one with the lowest rank wins. It is `id` until the owner yields. */
  rank: number;
  place: Place;
  origin: TextOrigin;
  /** It is an earlier turn, or was seen at an unknown moment, so a later place may be the true source of its text. */
  mayYield: boolean;
}

interface Match extends OwnedSpan {
  kind: "passage" | "whole-string" | "part";
}

interface Found extends Span {
  owner: Owner;
  shared: Span;
  /** It is earlier text as such, and not just a name or an address that both mention. */
  isCarried: boolean;
}

interface Traced {
  found: Found[];
  /** The id that the next owner had when it was traced. */
  at: number;
  passages?: TracedPassage[];
}

class OriginFinder {
  readonly #owners: Owner[] = [];
  readonly #passages: PassageIndex;
  readonly #shortStrings: ShortStrings;
  readonly #firstWith = { string: new Map<string, number>(), address: new Map<string, number>() };
  /** The first owner whose whole text is this short one. */
  readonly #firstWhole = new Map<string, Owner>();
  /** A string that is seen again has the origins that it had before. */
  readonly #traced = new Map<string, Traced>();
  /** By stage call: the owners that may yield, whose text the call was given. */
  readonly #given = memoized<Set<Owner>, StoredRecord | undefined>(() => new Set());

  constructor(
    private readonly fold: (text: string) => Folded,
    capacity: number,
    shortStrings: Set<string>,
  ) {
    this.#passages = new PassageIndex(capacity);
    this.#shortStrings = new ShortStrings(shortStrings);
  }

  trace(place: Place): TracedPlace {
    const traced = place.leaves.map((leaf) => this.#traceLeaf(leaf, place));
    if (place.mayWrap) assumeAddedText(place, traced);
    // A call is given its inputs, and the rows and responses that come to it.
    const receiver = place.calls[place.origin.kind === "row" ? 1 : 0];
    if (place.origin.kind !== "result" && place.origin.kind !== "named-input") {
      const given = this.#given(receiver);
      for (const { found } of traced) for (const { owner } of found) if (owner.mayYield) given.add(owner);
    }
    const leaves = place.leaves.map((leaf, i) => {
      const each = traced[i] as Traced;
      each.passages ??= each.found.map(({ start, end, owner, shared }) => ({
        start,
        end,
        origin: owner.origin,
        source: owner.place,
        shared,
      }));
      return Object.assign(leaf, { passages: each.passages });
    });
    return { ...place, leaves };
  }

  #traceLeaf(leaf: Leaf, place: Place): Traced {
    if (leaf.text === "") return { found: [], at: 0 };
    const known = this.#traced.get(leaf.text);
    const isStale = ({ owner }: Found): boolean =>
      owner.mayYield && (owner.rank > Number(known?.at) || this.#yields(owner, leaf, place));
    if (known && !known.found.some(isStale)) return known;

    const id = this.#owners.length;
    const isTurn = Boolean(place.holdsTurns && leaf.inTurn);
    const origin = isTurn ? asEarlierTurn(place.origin) : place.origin;
    const self: Owner = { id, rank: id, place, origin, mayYield: isTurn || place.until !== undefined };
    this.#owners.push(self);
    const folded = this.fold(leaf.text);
    const { text } = folded;
    const traced = { found: this.#divide(folded, self, this.#matches(text, self, leaf)), at: id + 1 };
    if (text.length < PASSAGE_LENGTH && !this.#firstWhole.has(text)) this.#firstWhole.set(text, self);
    // A word such as "yes" is no copy of an earlier "yes".
    if (text.length >= PASSAGE_LENGTH || isShortString(text)) this.#traced.set(leaf.text, traced);
    return traced;
  }

  /** Whether `place` is the true source of what it shares with `owner`, although `owner` comes first. */
  #yields(owner: Owner, leaf: Leaf, place: Place): boolean {
    if (!owner.mayYield || (place.holdsTurns && leaf.inTurn)) return false;
    const { kind, node } = place.origin;
    const isPassedOn =
      kind === "argument" ||
      kind === "request" ||
      (kind === "result" && leaf.inTurn) ||
      (kind !== "config" && this.#given(place.calls[0]).has(owner));
    if (owner.origin.kind === "earlier-turn") return !isPassedOn;
    if (place === owner.place || compareMoments(place.at, owner.place.until ?? place.at) >= 0) return false;
    const isInside = place.calls.some((call) => call === owner.place.calls[0]);
    // A stage's stream hands on what the stage has: whatever was seen inside the stage was there first.
    if (owner.origin.kind === "result" && isInside) return kind !== "result" || node !== owner.origin.node;
    if (owner.origin.kind === "named-input" && isInside)
      return !isPassedOn && place.input === undefined && (kind !== "result" || node !== owner.origin.node);
    return !isPassedOn && place.until === undefined && node !== owner.origin.node;
  }

  #matches(text: string, self: Owner, leaf: Leaf): Match[] {
    if (text.length < MIN_STRING_LENGTH) return [];
    const yields = (id: number): boolean => {
      const owner = this.#owners[id] as Owner;
      if (!this.#yields(owner, leaf, self.place)) return false;
      owner.rank = self.id + 1.5;
      return true;
    };
    const earlierOwner = (firstWith: Map<string, number>, key: string): number | undefined => {
      const first = firstWith.get(key);
      if (first === undefined || (first !== self.id && yields(first))) firstWith.set(key, self.id);
      else if (first !== self.id) return first;
      return undefined;
    };
    const passages = this.#passages.add(text, self.id, yields);
    const matches = passages.map(({ start, end, owner }): Match => ({ start, end, owner, kind: "passage" }));
    const wholeBefore = (key: string): Owner | undefined => {
      const whole = this.#firstWhole.get(key);
      return whole?.place === self.place ? undefined : whole;
    };
    for (const { start, end, key } of addressesIn(text)) {
      const owner = earlierOwner(this.#firstWith.address, key);
      const kind = wholeBefore(text.slice(start, end)) ? "whole-string" : "part";
      if (owner !== undefined) matches.push({ start, end, owner, kind });
    }
    let next = 0;
    for (const { start, end, key } of this.#shortStrings.in(text)) {
      const [owner, whole] = [earlierOwner(this.#firstWith.string, key), wholeBefore(key)];
      if (owner === undefined || (!whole && key !== text)) continue;
      while (Number(passages[next]?.end) < end) next++;
      // If the passage around these words is older than the string, they were not put there from it.
      const around = passages.slice(next, next + PASSAGE_LENGTH).filter((passage) => passage.start <= start);
      if (whole && around.some((passage) => passage.owner < whole.id)) continue;
      matches.push({ start, end, owner, kind: whole ? "whole-string" : "part" });
    }
    return matches;
  }

  /** Gives each character to the earliest owner that has a match there, and the rest to `self`. */
  #divide({ text, originalIndex }: Folded, self: Owner, matches: Match[]): Found[] {
    function inOriginal({ start, end }: Span): Span {
      // Two texts often share the end of the sentence before, by chance.
      const from = start > 0 ? start + (/^[.,;:!?]? /.exec(text.slice(start, start + 2))?.[0].length ?? 0) : 0;
      return { start: originalIndex(from), end: originalIndex(text[end - 1] === " " ? end - 1 : end) };
    }
    const ownerOf = (match: Match): Owner => this.#owners[match.owner] as Owner;
    const found: Found[] = [];
    function add(span: Span, match: Match | undefined): void {
      if (!isWorthMarking(text, span, match)) return;
      const [owner, here] = [match ? ownerOf(match) : self, inOriginal(span)];
      const [shared, isCarried] = [match ? inOriginal(match) : here, match?.kind !== "part"];
      const last = found.at(-1);
      if (last?.owner !== owner) found.push({ start: here.start, end: here.end, owner, shared, isCarried });
      else {
        last.end = here.end;
        last.isCarried ||= isCarried;
        last.shared = { start: Math.min(last.shared.start, shared.start), end: Math.max(last.shared.end, shared.end) };
      }
    }
    if (matches.length === 0) {
      add({ start: 0, end: text.length }, undefined);
      return found;
    }
    matches.sort((a, b) => ownerOf(b).rank - ownerOf(a).rank || a.end - a.start - (b.end - b.start));
    const winners = new Int32Array(text.length).fill(-1);
    for (const [i, { start, end }] of matches.entries()) winners.fill(i, start, end);
    for (let start = 0, end = 1; end <= text.length; end++) {
      if (end < text.length && winners[end] === winners[start]) continue;
      add({ start, end }, matches[winners[start] as number]);
      start = end;
    }
    return found;
  }
}

/** What earlier matches leave of a passage may be a space or a letter or two, which texts share by chance. */
function isWorthMarking(text: string, { start, end }: Span, match: Match | undefined): boolean {
  if (end - start >= PASSAGE_LENGTH || end - start === text.length) return end > start;
  const words = [...text.slice(start, end).matchAll(/[\p{L}\p{N}]+/gu)];
  if (match?.kind !== "passage" || end - start >= MIN_STRING_LENGTH) return words.length > 0;
  return words.some(
    ({ 0: word, index }) => isWordBoundary(text, start + index) && isWordBoundary(text, start + index + word.length),
  );
}

/** A weak label on a result that holds earlier text may be meant for that text, and not for what the stage added. */
function assumeAddedText(place: Place, traced: Traced[]): void {
  const isInside = ({ owner, isCarried }: Found): boolean => isCarried && owner.place.maker !== place.maker;
  const isAsWeak = ({ owner }: Found): boolean =>
    TRUST_CLASSES.indexOf(owner.origin.trust) <= TRUST_CLASSES.indexOf(place.origin.trust);
  const wrapsAll =
    place.mayWrap === "value" && traced.some(({ found }) => found.some((each) => isInside(each) && isAsWeak(each)));
  const added = asAddedText(place.origin);
  for (const { found } of traced) {
    if (!wrapsAll && !found.some(isInside)) continue;
    for (const { owner } of found) if (owner.place === place) owner.origin = added;
  }
}
