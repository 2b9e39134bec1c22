// What went wrong in a run, once for each cause: also what a stage swallowed, which its outcome does not show.

import { CLOSING_STAGE, outcomeOf } from "../../format/index.js";
import type { ParsedCall, StoredRecord, StoredRun } from "../../read/index.js";
import { cachedPerObject } from "../../util/index.js";
import { ancestorsOf } from "./gist-part.js";
import { failedOrRefused } from "./run.js";
import { whyNotOk } from "./stage.js";
import { turnsOf } from "./turns.js";

export interface Trouble {
  stored: StoredRecord;
  kind: keyof typeof TROUBLE_PHRASES;
  /** The cause, and then what the calls around it said, where that differs. */
  reasons: string[];
  /** The calls around it that ended in the same way, the innermost first. */
  spreadTo: StoredRecord[];
}

/** Each follows the name of a stage. */
export const TROUBLE_PHRASES = {
  failed: "failed",
  refused: "refused to go on",
  "http-error": "got an HTTP error, and went on",
  "cut-off": "got a reply that was cut off",
};

export function isCutOff({ finishReason = "" }: ParsedCall): boolean {
  return /^(length|max_(output_)?tokens|model_context_window_exceeded)$/i.test(finishReason);
}

export async function troublesOf(run: StoredRun): Promise<Trouble[]> {
  const troubles = failuresOf(run);
  const turns = await turnsOf(run);
  const modelExchanges = new Set(turns.map(({ exchange }) => exchange));
  for (const stored of run.records.filter(({ record }) => outcomeOf(record).class === "ok")) {
    // Outside a model's API, a status such as 404 is often an ordinary answer.
    const reasons = (stored.record.stagewire?.exchanges ?? [])
      .filter((exchange) => Number(exchange.status) >= (modelExchanges.has(exchange) ? 400 : 500))
      .map(({ status, method, url }) => `HTTP ${status} from ${method} ${url}`);
    if (reasons.length > 0) troubles.push({ stored, kind: "http-error", reasons: [...new Set(reasons)], spreadTo: [] });
  }
  for (const { stored, call } of turns.filter(({ call }) => isCutOff(call))) {
    const reason = `The model reached a limit on tokens (finish reason: ${call.finishReason}).`;
    troubles.push({ stored, kind: "cut-off", reasons: [reason], spreadTo: [] });
  }
  return troubles;
}

const MARKS: Partial<Record<Trouble["kind"], string>> = {
  "http-error": "Got an HTTP error",
  "cut-off": "Reply cut off",
};

/** For a list of runs: the troubles that a run's outcome does not show. */
export const troubleMarksOf = cachedPerObject(
  async (run: StoredRun): Promise<string[]> => [
    ...new Set((await troublesOf(run)).flatMap(({ kind }) => MARKS[kind] ?? [])),
  ],
);

/** A call's record follows those of the calls inside it, so each failure joins the latest one within it. */
function failuresOf(run: StoredRun): Trouble[] {
  const troubles: Trouble[] = [];
  const latestWithin = new Map<StoredRecord, Trouble>();
  for (const stored of failedOrRefused(run)) {
    const kind = outcomeOf(stored.record).class === "refused" ? "refused" : "failed";
    const reason = whyNotOk(stored) ?? "";
    const isClosing = stored.record.stage.name === CLOSING_STAGE;
    const cause = isClosing ? troubles.findLast(({ reasons }) => reasons.includes(reason)) : latestWithin.get(stored);
    const trouble: Trouble = cause?.kind === kind ? cause : { stored, kind, reasons: [], spreadTo: [] };
    if (trouble === cause) trouble.spreadTo.push(stored);
    else troubles.push(trouble);
    if (!trouble.reasons.includes(reason)) trouble.reasons.push(reason);
    for (const ancestor of ancestorsOf({ run, stored })) latestWithin.set(ancestor, trouble);
  }
  return troubles;
}
