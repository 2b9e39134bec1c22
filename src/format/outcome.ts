// How a stage call and its streams ended, as every reader reports it. Old records have no codes, and only this file
// judges their wording.

import { CLOSING_STAGE, nodeName } from "./layout.js";
import type { Entry, Gap, Outcome, StageRecord } from "./record.js";

/** Releases 0.1.0 and 0.2.0 gave a gap no code. In their gaps, a reason with one of these endings means `never-ended`. */
const OLD_ENDINGS = [
  "while it was still open",
  "while it had not returned",
  "it was still open when the process ended",
];

function neverEnded({ code, reason }: Gap): boolean {
  return code === undefined ? OLD_ENDINGS.some((ending) => reason.endsWith(ending)) : code === "never-ended";
}

/** Releases 0.1.0 and 0.2.0 wrote no `partial_code`. These were their reasons for a stream that lost nothing. */
const OLD_LOSSLESS = ["the application stopped reading", "the application aborted the stream", "the stream failed"];

/** Whether the application may have seen more of the value than the entry holds. */
export function isCutShort({ partial, partial_code: code }: Entry): boolean {
  if (partial === undefined) return false;
  return code === undefined ? !OLD_LOSSLESS.includes(partial) : code !== "reader-stopped" && code !== "stream-failed";
}

/** Ends an error's text that was too long to keep whole. */
export const SHORTENED_MARK = "… (shortened)";

/**
 * The stored outcome, unless it is `ok` beside a call that never ended, as release 0.1.0 stored it. The closing record
 * stands for the stage calls that have no record of their own.
 */
export function outcomeOf({ outcome, stage, emission, stagewire }: StageRecord): Outcome {
  if (outcome.class !== "ok" || stagewire === undefined) return outcome;
  const own = nodeName(stage);
  const unended = emission.gaps.find(
    (gap) => neverEnded(gap) && (gap.node === own || gap.node === CLOSING_STAGE || stage.name === CLOSING_STAGE),
  );
  const body = stagewire.recovered ? "the run did not close itself" : unended?.reason;
  return body === undefined ? outcome : { class: "error", status: "never-ended", body, origin: unended?.node ?? "run" };
}
