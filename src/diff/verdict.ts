import type { Cause } from "./causes.js";
import type { Change } from "./changes.js";

/** How a stage call compares between two runs. */
export type Verdict =
  "same" | "first-difference" | "downstream" | "reconverged" | "could-not-check" | "added" | "missing";

/** One stage call in two runs: its verdict, what changed and what may have caused that. */
export interface StageDiff {
  /** The call's name in run A, or in run B if only B has it. */
  node: string;
  /** The tool or the model, for the stages `tool` and `model`. */
  instrument?: string;
  /** For a driver's call: its statement, its command, or its tool and arguments, shortened. */
  request?: string;
  /** The call's name in run B, if that differs. */
  nodeInB?: string;
  verdict: Verdict;
  /** The differing stages that lead straight to this one. */
  after: string[];
  /** No edge leads here: `after` is a guess from the order of the calls. */
  byOrder?: true;
  causes: Cause[];
  changes: Change[];
  /** What could not be compared. */
  unchecked: string[];
}

const DIFFERING: Verdict[] = ["first-difference", "downstream", "added", "missing"];

export function differs({ verdict }: StageDiff): boolean {
  return DIFFERING.includes(verdict);
}
