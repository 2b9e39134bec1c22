// The secrets that all runs of the process share: those that any run has learned, and those of the environment.
import { processWide } from "../util/index.js";
import { looksRandom } from "./looks.js";
import { Matcher } from "./matcher.js";
import { isCredential, isDescriptive, mayNameCredential, secretParts } from "./names.js";
import { recognise } from "./recognise.js";

/**
 * How many secrets of each rank are remembered. Each rank is an LRU cache of its own, so no number of guesses can evict
 * a key that was named or sent.
 */
export const CAPACITY = { guessed: 4096, sent: 1024, named: 65_536, variable: Number.POSITIVE_INFINITY };

type Rank = keyof typeof CAPACITY;

const RANKS = Object.keys(CAPACITY) as Rank[];

class SharedSecrets {
  readonly matcher = new Matcher();
  /** When the newest secret from a run's options or the environment was learned. */
  lastCertain = 0;
  /** How many times a guessed or sent secret has been remembered. Only that evicts another. */
  turnover = 0;
  #clock = 0;
  readonly #known = new Map<string, { value: string; rank: Rank; since: number }>();
  readonly #byAge = new Map(RANKS.map((rank) => [rank, new Set<string>()]));

  /** A logical clock: each call returns a later time. */
  tick(): number {
    return ++this.#clock;
  }

  knows(value: string): boolean {
    return this.#known.has(value);
  }

  /** Whether a secret that was remembered at this `turnover` may be gone. */
  mayHaveEvicted(turnover: number): boolean {
    return this.turnover - turnover >= Math.min(CAPACITY.guessed, CAPACITY.sent);
  }

  /** Returns when the value was first learned, or `undefined` for a guess that is dropped as too slow to search for. */
  remember(value: string, rank: Rank): number | undefined {
    const isCertain = rank === "named" || rank === "variable";
    if (!isCertain) this.turnover++;
    let known = this.#known.get(value);
    if (known === undefined) {
      // A copy: a slice would keep alive the whole text that it came from.
      known = { value: structuredClone(value), rank, since: this.tick() };
      this.#known.set(known.value, known);
      const isQuick = this.matcher.addSpellings(value);
      if (!isCertain && !isQuick) {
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

  isGuess(value: string): boolean {
    return this.#known.get(value)?.rank === "guessed";
  }

  #forget(value: string): void {
    for (const peers of this.#byAge.values()) peers.delete(value);
    this.#known.delete(value);
    this.matcher.deleteSpellings(value);
  }
}

export function sharedSecrets(): SharedSecrets {
  return processWide("shared-secrets", () => new SharedSecrets());
}

const OF_INTEREST = /key|token|secret|pass|pwd|auth|credential|cookie|jwt|url|uri|dsn|proxy|conn/i;

/** A cache by variable name. Each run reads the environment, and it seldom changes. */
const lastRead = new Map<string, { value: string; secrets: string[] }>();

/** The secrets of this process's credential variables. */
export function environmentSecrets(): string[] {
  return Object.keys(process.env).flatMap((name) => {
    if (!OF_INTEREST.test(name)) return [];
    const value = process.env[name] ?? "";
    if (lastRead.get(name)?.value !== value) lastRead.set(name, { value, secrets: secretsOf(name, value.trim()) });
    return lastRead.get(name)?.secrets ?? [];
  });
}

function secretsOf(name: string, value: string): string[] {
  // A URL, a connection string or JSON with a password in it.
  const inside = recognise(value).flatMap(({ guesses = [] }) => guesses);
  return name !== "PWD" && isCredentialVariable(name, value) ? [...secretParts(value), ...inside] : inside;
}

function isCredentialVariable(name: string, value: string): boolean {
  if (mayNameCredential(name)) return isCredential(name, value, "environment");
  // `OPENAI_API_KEY_TEAM_A` is a key, but `KMS_KEY_ID` and `PASSWORD_POLICY` are none.
  const words = name.split("_");
  const stems = words.map((_, count) => words.slice(0, count + 1).join("_"));
  return !isDescriptive(name) && looksRandom(value) && stems.some((stem) => isCredential(stem, value, "environment"));
}
