import type { ZipError } from "../files/index.js";
import { LedgerError } from "../format/index.js";
import type { ReasonCode } from "./codes.js";
import type { Rule } from "./policy/policy.js";

/** How a check came out. `NOT-RUN` means that it could not be made, which is no pass. */
export type Result = "PASS" | "FAIL" | "NOT-RUN";

/** One check and its result. */
export interface Row {
  result: Result;
  /**
   * The check. These apply to the runs of any writer:
   * - `format`, `canonical`, `envelope`: each record names a known version, is canonical, and has its members.
   * - `members`: NOT RUN only. It names the members that this verifier has no rule for.
   * - `links`, `head`: each record names the digest of the one before it, and the head is that of the last.
   * - `manifest`: it lists every record's digest, and says nothing that the records deny.
   * - `coverage`, `completeness`, `recovery`: no record claims a stage or a completeness that the chain lacks.
   * - `nodes`, `edges`, `closure`: nodes are unique, and all that is cited from the run is in it, with that digest.
   * - `artifacts`: each file that a record names has its stated digest and length. Any other file is NOT RUN.
   * - `sources`: lists where bytes entered from outside the chain.
   * - `authorship`, `originality`: signatures and anchors.
   *
   * These apply to runs that stagewire wrote:
   * - `recipes`: stored text and JSON are in the form that their recipe states.
   * - `config`, `plan`: the instrument's two digests are those of the recorded settings and plan.
   * - `exchanges`, `cuts`: an exchange's parts add up, none is wrongly called exact, and cut bytes are all `*`.
   * - `spans`, `claims`, `sets`: chunks and claims match their parent's bytes, and a set matches its Merkle root.
   * - `citations`: where the store holds a cited or replayed run, its records chain to the cited head.
   * - `withheld`, `recorded`, `secrets`: NOT RUN only. They say what the record declares that it does not hold.
   *
   * A store adds checks such as `batches` and `inclusion`, a pack `checksums` and `draw`, and a policy `policy.MEMBER`.
   */
  name: string;
  /** For people. Its words may change in any release, so programs should go by `code`. */
  detail: string;
  /** On every row that is not PASS. */
  code?: ReasonCode;
  /** The file or record that the row is about. */
  subject?: string;
  /** The run that the row is about, where more than one was checked. */
  run?: string;
  /** Of an anchor that passes: the seconds from the run's end to the anchor, in which it could have been rewritten. */
  window?: number;
}

/** What the rows about one run come to. */
export interface RunAnswers {
  id: string;
  /** `deleted`: it should be here and is not. `cited`: a pack holds its records only. */
  state: "sealed" | "unsealed" | "unclosed" | "erased" | "deleted" | "cited";
  head: string | null;
  /** In UTC. */
  ended: string | null;
  consistency: Result;
  authorship: Result;
  originality: Result;
  /** The tamper window in seconds; `null` without a trusted anchor. */
  window: number | null;
  /** The rules of the policy that were tried on this run. */
  rules: Partial<Record<Rule, Result>>;
}

/** The runs of a store, or those that were drawn or chosen for a pack. */
export interface Totals {
  /** Unsealed and unclosed ones included. */
  present: number;
  unsealed: number;
  unclosed: number;
  erased: number;
  deleted: number;
  /** Present runs that no trusted anchor covers. Their window has no end. */
  unanchored: number;
  /** Among the runs that have one. */
  worst_window: { run: string; seconds: number } | null;
}

/** The checks that were made, and the result of them all. */
export interface Report {
  /** For a store or a pack, these hold every FAIL and NOT RUN of every run, and sum up what passed. */
  rows: Row[];
  summary: { pass: number; fail: number; not_run: number; result: Result };
  /** Of a store or a pack. */
  totals?: Totals;
  /** Absent where no run could be named. */
  runs?: RunAnswers[];
}

export function pass(name: string, detail: string, subject?: string): Row {
  return subject === undefined ? { result: "PASS", name, detail } : { result: "PASS", name, detail, subject };
}

export function fail(name: string, code: ReasonCode, detail: string, subject?: string): Row {
  return { ...pass(name, detail, subject), result: "FAIL", code };
}

export function notRun(name: string, code: ReasonCode, detail: string, subject?: string): Row {
  return { ...pass(name, detail, subject), result: "NOT-RUN", code };
}

/** Any FAIL fails the whole. Otherwise it is a PASS, unless the thing itself could not be checked. */
export function summarize<R extends Pick<Row, "result">>(
  rows: R[],
  checked = true,
): { rows: R[]; summary: Report["summary"] } {
  const counts = { PASS: 0, FAIL: 0, "NOT-RUN": 0 };
  for (const row of rows) counts[row.result]++;
  const result = counts.FAIL > 0 ? "FAIL" : checked ? "PASS" : "NOT-RUN";
  return { rows, summary: { pass: counts.PASS, fail: counts.FAIL, not_run: counts["NOT-RUN"], result } };
}

/** `undefined` if there are no rows. */
export function weakest(rows: Row[]): Result | undefined {
  return (["FAIL", "NOT-RUN", "PASS"] as const).find((result) => rows.some((row) => row.result === result));
}

/** The row for a `LedgerError`. Any other error is not a finding, and is thrown on. */
export function ledgerRow(name: string, error: unknown, subject?: string): Row {
  if (!(error instanceof LedgerError)) throw error;
  return (error.code === "ledger-version" ? notRun : fail)(name, error.code, error.message, subject);
}

/** A zip that could mislead fails; one that cannot be opened is not checked. */
export function zipReport({ code, message }: ZipError): Report {
  const row = code === "zip-ambiguous" || code === "zip-unsafe-entry" ? fail : notRun;
  return summarize([row("zip", code, message)], false);
}
