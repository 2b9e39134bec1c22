import type { Change } from "../diff/index.js";
import type { Citation } from "../format/index.js";
import { type Report, type Row, summarize } from "../verify/index.js";
import type { ReplayCode } from "./codes.js";

/** A row like those of `verify`. Its subject is a stage call, and `changes` shows any difference. */
export interface CheckRow<Code extends string> extends Omit<Row, "code" | "run"> {
  /** On every row that is not PASS. */
  code?: Code;
  changes?: Change[];
  /** Under `match: "order"`: the request differed, and got the recorded answer all the same. */
  answered?: true;
  /**
   * The places that were left out, since two replays differed there and the run has the same kind of word: a UUID, a
   * time near the recorded one, or a token of 8 or more characters with the same length and prefix.
   */
  noise?: string[];
  /** The request differed, and was really sent to an origin that `live` names. */
  sent?: true;
}

export type ReplayRow = CheckRow<ReplayCode>;

export interface CheckReport<Code extends string> {
  run: Citation;
  rows: CheckRow<Code>[];
  summary: Report["summary"];
}

/** Whether the row leaves open that something has changed. */
export function isUntested({ code }: CheckRow<string>): boolean {
  return code === "not-compared" || code === "unstable" || code === "stub-changed";
}

/** The summary can be PASS only if some row passed, and none is among those that left something `untested`. */
export function checkReport<Code extends string>(
  run: Citation,
  rows: CheckRow<Code>[],
  untested = rows.filter(isUntested),
): CheckReport<Code> {
  const checked = rows.some(({ result }) => result === "PASS") && untested.length === 0;
  return { run, ...summarize(rows, checked) };
}
