// The JSON documents that are stored for outputs with the roles `chunks`, `set` and `claims`.
import { concatBytes, toUtf8 } from "../util/index.js";
import { digestBytes } from "./digest.js";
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
  /** The one document that all of the chunks lie in. `version` is the digest of its text, and so each `parent`. */
  document?: { name: string; version: string };
  chunks: StoredChunk[];
}

export interface StoredChunk extends StoredSpan {
  /** Counts from "0". */
  sequence: Decimal;
  /** For a widened chunk of a document: its `halvedDigest`, which is the digest that a vector store's copy has. */
  as_split?: string;
}

/** The digest of a widened span as it was given: UTF-8 has U+FFFD for the half of a character at either end. */
export function halvedDigest(widened: Uint8Array, atStart: boolean, atEnd: boolean): string {
  const inner = widened.subarray(atStart ? 4 : 0, widened.length - (atEnd ? 4 : 0));
  return digestBytes(concatBytes([toUtf8(atStart ? "\ufffd" : ""), inner, toUtf8(atEnd ? "\ufffd" : "")]));
}

/** Whether `digest` is one of the digests that a span which was widened to these bytes can have had. */
export function isHalvedDigest(widened: Uint8Array, digest: string): boolean {
  const fits = (atStart: boolean, atEnd: boolean): boolean => halvedDigest(widened, atStart, atEnd) === digest;
  return fits(true, false) || fits(false, true) || fits(true, true);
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
