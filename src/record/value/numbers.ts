// A list of numbers as text. Text takes up to five times the memory of the numbers, so a long list is sized up first.

import { LIMITS } from "../../format/index.js";
import { overLimit } from "../errors.js";

export type Numbers = readonly (number | bigint)[];

/** A longer list is written in blocks of this many numbers. */
export const NUMBERS_IN_BLOCK = 2 ** 16;
const SAMPLES = 4096;
/** Steps of this fraction spread over a list evenly, and fall into no pattern that its rows could have. */
const GOLDEN_RATIO = 0.6180339887498949;

export function numberText(value: number | bigint): string {
  if (typeof value === "bigint" && BigInt.asIntN(LIMITS.bigintBits, value) !== value)
    throw overLimit(`it holds a bigint of more than ${LIMITS.bigintBits} bits; record its bytes instead`);
  return Object.is(value, -0) ? "-0" : String(value);
}

export function numbersText(numbers: Numbers): string {
  const plain = numbers.every((number) => Number.isFinite(number) && !Object.is(number, -0));
  // For an embedding, JSON.stringify is three times as fast as join.
  return plain ? JSON.stringify(numbers).slice(1, -1) : numbers.map(numberText).join();
}

/** A low estimate of the length of a long list's text, from a sample. An item that is no number counts as two bytes. */
export function estimateText(length: number, itemAt: (index: number) => unknown): number {
  let sampled = 0;
  for (let step = 0; step < SAMPLES; step++) {
    const item = itemAt(Math.floor(((step * GOLDEN_RATIO) % 1) * length));
    sampled += typeof item === "number" || typeof item === "bigint" ? numberText(item).length + 1 : 2;
  }
  return (0.8 * sampled * length) / SAMPLES;
}
