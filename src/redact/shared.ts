// The secrets that all runs of the process share.
import { processWide } from "../util/index.js";
import { Matcher } from "./matcher.js";
import { spellings } from "./spellings.js";

/**
 * How many of each rank are remembered. One of a rank pushes out only the one of that rank that was seen longest ago,
 * so no number of guesses can push out a key that was named or sent.
 */
export const CAPACITY = { guessed: 4096, sent: 1024, named: 65_536, variable: Number.POSITIVE_INFINITY };

export type Rank = keyof typeof CAPACITY;

const RANKS = Object.keys(CAPACITY) as Rank[];

class SharedSecrets {
  readonly matcher = new Matcher();
  /** When the newest certain secret was learned. */
  lastCertain = 0;
  #clock = 0;
  readonly #known = new Map<string, { value: string; rank: Rank; since: number }>();
  readonly #byAge = new Map(RANKS.map((rank) => [rank, new Set<string>()]));

  /** A moment later than all before it. */
  tick(): number {
    return ++this.#clock;
  }

  /** Returns since when it has been known. Nothing, for a guess that would slow the search. */
  remember(value: string, rank: Rank): number | undefined {
    const isCertain = rank === "named" || rank === "variable";
    let known = this.#known.get(value);
    if (known === undefined) {
      // A copy: a slice would keep alive the whole text that it came from.
      known = { value: structuredClone(value), rank, since: this.tick() };
      this.#known.set(known.value, known);
      const quick = spellings(value).map((spelling) => this.matcher.add(spelling));
      if (!isCertain && quick.includes(false)) {
        this.#forget(value);
        return undefined;
      }
    }
    this.#byAge.get(known.rank)?.delete(value);
    if (RANKS.indexOf(rank) > RANKS.indexOf(known.rank)) known.rank = rank;
    const peers = (this.#byAge.get(known.rank) as Set<string>).add(known.value);
    if (peers.size > CAPACITY[known.rank]) this.#forget(peers.values().next().value as string);
    if (isCertain) this.lastCertain = Math.max(this.lastCertain, known.since);
    return known.since;
  }

  #forget(value: string): void {
    for (const peers of this.#byAge.values()) peers.delete(value);
    this.#known.delete(value);
    for (const spelling of spellings(value)) this.matcher.delete(spelling);
  }
}

export function sharedSecrets(): SharedSecrets {
  return processWide("shared-secrets", () => new SharedSecrets());
}
