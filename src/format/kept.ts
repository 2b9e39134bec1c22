// The parts that records and exchanges are both made of.

/** §2 has no numbers. */
export type Decimal = string;
export type BooleanText = "true" | "false";

export type Recipe = "R1" | "R2" | "R3" | "R4" | "R5" | "R6" | "R7";

/** Bytes in the run's folder. Several may name one file. */
export interface Kept {
  digest: string;
  bytes: Decimal;
  recipe: Recipe;
  /** From the run's folder, with forward slashes. */
  file: string;
}

/** Bytes overwritten with `*`, in place, so that lengths and offsets hold. */
export interface Cut {
  /** Byte offsets into what was stored. Absent where the cut lies inside an encoding, such as base64. */
  start?: Decimal;
  end?: Decimal;
  /** Such as `header:authorization`, `query:key` or `secret`. */
  reason: string;
}
