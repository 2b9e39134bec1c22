import type { Roots } from "./provenance/roots.js";

export const REQUIREMENTS = ["artifacts", "complete", "signed", "anchored"] as const;
export type Requirement = (typeof REQUIREMENTS)[number];

export interface VerifyOptions {
  /** Turns what is missing into a FAIL. */
  require?: readonly Requirement[];
  roots?: Roots;
  onProgress?: (done: number, total: number) => void;
}
