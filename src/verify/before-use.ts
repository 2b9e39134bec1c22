// The check that a run must pass before it is signed, sealed, recovered, compared or replayed.

import type { SealedRun } from "../format/index.js";
import type { AnyRun } from "../read/index.js";
import { examineRun } from "./chain/run.js";
import type { ReasonCode } from "./codes.js";
import { type Row, summarize } from "./report.js";

/** The codes with which a run has no verdict, the most telling first. */
const NO_VERDICT: ReasonCode[] = ["run-erased", "unknown-version", "unreadable", "not-evidence", "unclosed"];

export interface Objection {
  row: Row;
  /** The row as a part of a sentence. */
  reason: string;
}

/** The id, head and end of a closed run that passes, or else the row that stands in the way. */
export async function verifyBeforeUse(handle: AnyRun): Promise<SealedRun | Objection> {
  const { rows, checked, run, ended } = await examineRun(handle, {});
  if (summarize(rows, checked).summary.result === "PASS" && run?.head)
    return { id: run.id, head: run.head, ...(ended && { ended }) };
  const row = (rows.find(({ result }) => result === "FAIL") ??
    NO_VERDICT.map((wanted) => rows.find(({ code }) => code === wanted)).find(Boolean) ??
    rows.find(({ result }) => result !== "PASS")) as Row;
  return { row, reason: [row.subject ?? row.name, row.detail].join(": ") };
}
