// The JSON documents that are stored for outputs with the roles `chunks`, `set` and `claims`.
import type { Decimal, Recipe } from "./kept.js";

export const OFFSET_UNIT = "utf8-byte";

/** A byte range of a text (R3). `parent` is the digest of that text, a kept input or output of the same record. */
export interface StoredSpan {
  parent: string;
  start: Decimal;
  end: Decimal;
  digest: string;
  /** The caller's span cut a character in two, so it was widened to hold all of it. */
  widened?: "true";
}

export interface ChunkList {
  unit: typeof OFFSET_UNIT;
  recipe: "R3";
  /** `sequence` counts from "0". */
  chunks: (StoredSpan & { sequence: Decimal })[];
}

/** The items of a set, in the order in which the entry's `content` joins them. Their digests are the Merkle leaves. */
export interface SetList {
  items: { digest: string; bytes: Decimal; recipe: Recipe }[];
}

export const CLAIM_RESULTS = ["supported", "contradicted", "couldn't-check"] as const;
export type ClaimResult = (typeof CLAIM_RESULTS)[number];
export type ClaimTotals = Record<ClaimResult, Decimal>;

export interface StoredClaim {
  text: string;
  result: ClaimResult;
  /** Present unless the result is `couldn't-check`, which has a `reason`. */
  span?: StoredSpan;
  reason?: string;
}

/** The record repeats `totals` as `assertions.claim_totals`. */
export interface ClaimList {
  unit: typeof OFFSET_UNIT;
  recipe: "R3";
  claims: StoredClaim[];
  totals: ClaimTotals;
  derivation: string;
}

export function claimTotals(claims: readonly { result: string }[]): ClaimTotals {
  const count = (result: ClaimResult): Decimal => String(claims.filter((claim) => claim.result === result).length);
  return {
    supported: count("supported"),
    contradicted: count("contradicted"),
    "couldn't-check": count("couldn't-check"),
  };
}
