import { pass, type Row } from "../report.js";
import type { Rule } from "./policy.js";

const PREFIX = "policy.";

/** A reason why a rule does not pass: it is broken (FAIL), or the evidence cannot settle it (NOT RUN). */
export interface Exception {
  result: "FAIL" | "NOT-RUN";
  detail: string;
  subject?: string;
  run?: string;
}

export function broken(detail: string, place: Pick<Exception, "subject" | "run"> = {}): Exception {
  return { result: "FAIL", detail, ...place };
}

export function unsettled(detail: string, place: Pick<Exception, "subject" | "run"> = {}): Exception {
  return { result: "NOT-RUN", detail, ...place };
}

/** A row for each exception, or else one PASS row whose detail is `holds`. */
export function ruleRows(rule: Rule, exceptions: Exception[], holds: string): Row[] {
  const name = PREFIX + rule;
  if (exceptions.length === 0) return [pass(name, holds)];
  return exceptions.map(({ result, detail, ...place }) => ({ result, name, detail, code: `policy-${rule}`, ...place }));
}

/** The rule that a row answers, if any. */
export function ruleOf({ name }: Row): Rule | undefined {
  return name.startsWith(PREFIX) ? (name.slice(PREFIX.length) as Rule) : undefined;
}

/** A rule that could not be settled, or a claim that could not be traced, leaves the whole without a verdict. */
export function allSettled(rows: Row[]): boolean {
  return !rows.some((row) => row.result === "NOT-RUN" && (ruleOf(row) || row.name === "sourced"));
}
