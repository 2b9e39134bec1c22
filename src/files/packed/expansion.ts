// How far a compressed archive may expand. The reader refuses more, and the writer never writes more.
import { LIMITS } from "../../format/index.js";

/** Any archive may expand to this, and a tar of this size is held in memory. */
export const FREE_BYTES = 64 * 2 ** 20;
/** About the most that gzip can expand, so a stranger gains no more from Brotli. */
const RATIO = 1000;
/** A tar repeats equal files, which a run counts once. */
const MOST_TAR_BYTES = 4 * LIMITS.bytesInRun;

export function mostTarBytes(compressedBytes: number): number {
  return Math.min(FREE_BYTES + RATIO * compressedBytes, MOST_TAR_BYTES);
}

export function leastCompressedBytes(tarBytes: number): number {
  return Math.ceil((tarBytes - FREE_BYTES) / RATIO);
}
