// Judges a receipt by comparing its record with the record of calling the stage again.
import {
  type Change,
  compareOutcomes,
  compareParts,
  constantCauses,
  partsOf,
  type RecordedCall,
} from "../diff/index.js";
import type { RederiveCode } from "./codes.js";
import type { Reviver } from "./recorded-values.js";
import type { CheckRow } from "./report.js";
import type { Completion } from "./scratch.js";

export type ReceiptFinding = Omit<CheckRow<RederiveCode>, "name" | "subject">;

export function receiptNotRun(code: RederiveCode, detail: string, changes?: Change[]): ReceiptFinding {
  return { result: "NOT-RUN", code, detail, ...(changes && { changes }) };
}

export async function judgeReceipt(
  call: RecordedCall,
  again: RecordedCall,
  completion: Completion,
  reviver: Reviver,
): Promise<ReceiptFinding> {
  const ended = compareOutcomes(call, again);
  const outcome = ended.flatMap((part) => part.changes);
  const lostMethod = outcome.length > 0 && reviver.missingMethodAdvice(completion);
  if (lostMethod) return receiptNotRun("class-instance", lostMethod, outcome);
  const moved = await changedInput(call, again);
  if (moved) return moved;
  const note = reviver.advice() ? `. Note that ${reviver.advice()}` : "";
  if (outcome.length > 0) {
    return { result: "FAIL", code: "outcome-differs", detail: `it ended otherwise${note}`, changes: outcome };
  }

  const outputs = await compareParts(call, again, "output");
  const changes = outputs.flatMap((part) => part.changes);
  if (changes.length > 0) {
    changes.push(...constantCauses(call, again));
    return { result: "FAIL", code: "output-differs", detail: `it gave other bytes${note}`, changes };
  }
  const unknown = [...ended, ...outputs][0]?.unknown;
  return unknown ? receiptNotRun(unknown.code, `it cannot be compared: ${unknown.reason}`) : passRow(call);
}

/** Inputs that a stage reads itself and names through `current()` cannot be supplied. If one changed, that is NOT RUN. */
async function changedInput(call: RecordedCall, again: RecordedCall): Promise<ReceiptFinding | undefined> {
  const { inputs, outcome } = again.record;
  const foundNoFile = /ENOENT/.test(JSON.stringify(outcome));
  for (const { name, role, entryName, changes } of await compareParts(call, again, "input")) {
    if (role === "argument" || changes.length === 0) continue;
    const what = `its ${role === "file" ? "file" : "input"} ${name}`;
    if (inputs.some((input) => input.name === entryName))
      return receiptNotRun("input-changed", `${what} has changed`, changes);
    // A stage that failed for another reason may not have reached the file, so that does not show the file is gone.
    if (role === "file" && (foundNoFile || outcome.class === "ok"))
      return receiptNotRun("input-changed", `${what} is gone`);
  }
  return undefined;
}

function passRow(call: RecordedCall): ReceiptFinding {
  const entries = [...partsOf(call, "output").values()].flatMap(({ entry }) => entry ?? []);
  const { class: outcome } = call.record.outcome;
  const names = entries.slice(0, 5).map(({ name }) => name);
  const same = [
    names.length > 0 && `the same bytes in ${names.join(", ")}${entries.length > 5 ? " and the rest" : ""}`,
    outcome !== "ok" && `the same ${outcome === "error" ? "error" : "refusal"}`,
  ];
  return { result: "PASS", detail: same.filter(Boolean).join(", and ") || "no output, as before" };
}
