import type { Cut } from "../../format/record.js";

const STAR = 42;

/** What is wrong with the first cut that is not all `*`. One without offsets lies inside an encoding. */
export function cutProblem(cuts: readonly Cut[], bytes: Uint8Array): string | undefined {
  const placed = cuts.filter((cut) => cut.start !== undefined || cut.end !== undefined);
  // In order, so that overlapping cuts cost one pass.
  let seen = 0;
  for (const cut of placed.sort((a, b) => Number(a.start) - Number(b.start))) {
    const [start, end] = [Number(cut.start), Number(cut.end)];
    if (!(start <= end && end <= bytes.length)) return `the cut ${cut.start}..${cut.end} does not lie in its bytes`;
    for (seen = Math.max(seen, start); seen < end; seen++) {
      if (bytes[seen] !== STAR) return `the cut ${start}..${end} still holds something other than *`;
    }
  }
  return undefined;
}
