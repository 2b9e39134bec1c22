// The parts that records and exchanges are both made of.

/** A number as a decimal string, since the canonical form has no JSON numbers. */
export type Decimal = string;
export type BooleanText = "true" | "false";

/** How a value became the bytes that were digested. See docs/formats.md. */
export const RECIPES = ["R1", "R2", "R3", "R4", "R5", "R6", "R7"] as const;
export type Recipe = (typeof RECIPES)[number];

/** A reference to a file in the run's folder. Several references may name the same file. */
export interface Kept {
  digest: string;
  bytes: Decimal;
  recipe: Recipe;
  /** Relative to the run's folder, with forward slashes. */
  file: string;
}

/** A redacted range. Its bytes are overwritten with `*` in place, so that lengths and offsets stay valid. */
export interface Cut {
  /** Byte offsets into what was stored. Absent where the cut lies inside an encoding, such as base64. */
  start?: Decimal;
  end?: Decimal;
  /** Such as `header:authorization`, `query:key` or `secret`. */
  reason: string;
}
