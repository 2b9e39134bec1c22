// What a closed run leaves for a continuation, which records work that starts later. continuation.ts opens those.
import type { Citation, Tags } from "../../format/index.js";
import type { OwnAdditions } from "../chain/chain.js";

export interface Handover {
  /** The closed run. */
  citation: Citation;
  /** The run that began the series. */
  first: Citation;
  /** How many continuations the series has had. */
  count: number;
  /** By the run's clock, when it becomes too late for another. */
  deadline: number;
  /** As they are stored, so with nothing left to cut. */
  tags: Tags;
  secrets: (string | RegExp)[];
  /** Withheld texts are let go when their run closes, so a continuation cannot tell what holds one. */
  withheldAny: boolean;
}

/** Makes a record the first of a continuation. */
export function addContinues({ citation, first, tags, count }: Handover, additions: OwnAdditions): void {
  additions.continues = citation;
  additions.cites = [first, ...(count > 0 ? [citation] : []), ...(additions.cites ?? [])];
  if (Object.keys(tags).length > 0) additions.tags = { ...tags, ...additions.tags };
}
