// One change fails many checks. This finds the failed checks that name a change, and files the rest under them.

import { MANIFEST_FILE } from "../../format/index.js";
import type { StoredRun } from "../../read/index.js";
import { groupBy } from "../../util/index.js";
import { isInconsistency, type ReasonCode, type Row } from "../../verify/index.js";

/** The row that names a cause, and then the rows that follow from it. */
export type FailureGroup = [Row, ...Row[]];

export const WHOLE_RUN_GONE: ReasonCode[] = ["pack-run-missing", "run-deleted"];
const BY_CHECKSUMS: ReasonCode[] = ["pack-file-changed", "pack-file-missing", "pack-file-unlisted"];
const BY_RECORDS: ReasonCode[] = ["record-changed", "artifact-changed", "missing-file"];
/** These say how a file was changed, so they tell more than its digest does. */
const CONVERSIONS: ReasonCode[] = ["byte-order-mark", "line-endings", "final-newline"];

export const hasCode = ({ code }: Row, codes: ReasonCode[]): boolean => code !== undefined && codes.includes(code);

/** `rows` are the failures of one run, or those of no run. `recordOf` gives the record that vouches for a file. */
export function causesIn(
  rows: Row[],
  run: StoredRun | undefined,
  recordOf: (file?: string) => unknown,
): FailureGroup[] {
  const gone = rows.find((row) => hasCode(row, WHOLE_RUN_GONE));
  if (gone && !run) return [[gone, ...rows.filter((row) => row !== gone)]];

  const named = rows.filter((row) => hasCode(row, [...BY_CHECKSUMS, ...BY_RECORDS, ...CONVERSIONS]));
  const changed = new Set<unknown>(named.map(({ subject }) => subject));
  // A file that fails only against a changed record or manifest may well be unchanged itself.
  const isKnockOn = (row: Row): boolean => {
    const voucher = recordOf(row.subject) === row.subject ? MANIFEST_FILE : recordOf(row.subject);
    return hasCode(row, BY_RECORDS) && voucher !== undefined && changed.has(voucher);
  };
  const direct = named.filter((row) => !isKnockOn(row));
  direct.sort((a, b) => Number(hasCode(b, CONVERSIONS)) - Number(hasCode(a, CONVERSIONS)));
  const byFile = groupBy(direct, ({ subject }) => subject);
  // Other checks rest on the records, the manifest and the ledger, and never on a value's file.
  const isValueFile = (file?: string): boolean => /^(artifacts|kept|signatures|anchors)\//.test(file ?? "");
  const root = [...byFile].find(([file]) => !isValueFile(file))?.[1];

  const causes: FailureGroup[] = [...byFile.values()];
  const explained = new Set(direct);
  const rest = rows.filter((row) => !explained.has(row));
  let broken: FailureGroup | undefined = root;
  // A signature or a proof fits no records that disagree with each other.
  for (const row of [...rest.filter(isInconsistency), ...rest.filter((row) => !isInconsistency(row))]) {
    const cause = byFile.get(row.subject) ?? (isInconsistency(row) ? root : broken);
    if (cause) cause.push(row);
    else causes.push([row]);
    if (!cause && isInconsistency(row)) broken ??= causes.at(-1);
  }
  return causes;
}
