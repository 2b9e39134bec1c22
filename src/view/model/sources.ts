// A run's sources for the page: each passage inside the whole of its document.
import { isAbsent } from "../../files/index.js";
import { digestBytes, type Span, type StoredSpan } from "../../format/index.js";
import type { LinkedSource, Traced, Tracer } from "../../lineage/index.js";
import { groupBy, messageOf } from "../../util/index.js";

/** A run that has been traced, and the means to open its sources. */
export interface TracedRun extends Traced {
  tracer: Tracer;
}

export interface Passage {
  source: LinkedSource;
  /** Byte offsets into the document. */
  span: Span;
  /** The whole document. Absent if it cannot be shown. */
  bytes?: Uint8Array;
  /** Why it cannot, unless it is simply not in this copy. */
  problem?: string;
}

export async function readPassage(tracer: Tracer, source: LinkedSource): Promise<Passage> {
  const span = { start: source.start, end: source.end };
  try {
    return { source, span, bytes: await tracer.text(source) };
  } catch (error) {
    return { source, span, problem: isAbsent(error) ? undefined : messageOf(error) };
  }
}

/** Where a claim's span lies: once for each document, though overlapping chunks may both hold it. */
export async function passagesOfClaim(
  { tracer, sources, uses }: TracedRun,
  claim: { node: string; index: number; span: StoredSpan },
): Promise<Passage[]> {
  const within = uses.claims.find(({ node, index }) => node === claim.node && index === claim.index)?.within;
  if (!within) return [];
  const holders = sources.filter(({ digest }) => within.has(digest));
  const passages: Passage[] = [];
  for (const [source] of groupBy(holders, ({ document, run }) => `${run} ${document}`).values()) {
    const { start, end } = within.get(source.digest) as Span;
    const passage = await readPassage(tracer, source);
    // A chunk that began inside a character was widened, which moves what follows by one byte.
    const fits = (from: number): boolean =>
      digestBytes(passage.bytes?.subarray(from + start, from + end) ?? "") === claim.span.digest;
    const from = !fits(source.start) && fits(source.start + 1) ? source.start + 1 : source.start;
    passages.push({ ...passage, span: { start: from + start, end: from + end } });
  }
  return passages;
}
