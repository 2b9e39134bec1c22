// A tag's value as it is stored, which the recorder and the filters must agree on.
import { toUtf8 } from "../util/index.js";
import { digestBytes, digestHex } from "./digest.js";
import { LIMITS } from "./limits.js";

const DIGEST_DIGITS = 16;
const STAR = 0x2a;

/** A value past the limit keeps its start and ends in a digest of the whole, so that it still names one user. */
export function shortTagValue(value: string): string {
  if (value.length <= LIMITS.tagLength) return value.toWellFormed();
  const start = value.slice(0, LIMITS.tagLength - DIGEST_DIGITS - 1).toWellFormed();
  return `${start}…${digestHex(digestBytes(value.toWellFormed())).slice(0, DIGEST_DIGITS)}`;
}

/** Whether `stored` is `text`, or could be what was left of it when a secret or withheld data was cut. */
export function mayBeCutFrom(stored: string, text: string): boolean {
  if (!stored.includes("*")) return stored === text;
  const [left, whole] = [toUtf8(stored), toUtf8(text)];
  if (stored === "*".repeat(text.length)) return true;
  return left.length === whole.length && left.every((byte, at) => byte === STAR || byte === whole[at]);
}
