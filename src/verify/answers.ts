// What a run's rows come to: the three questions and each rule of the policy.
import type { ReasonCode } from "./codes.js";
import type { Requirement } from "./policy/policy.js";
import { ruleOf } from "./policy/verdict.js";
import { type Result, type Row, type RunAnswers, type Totals, weakest } from "./report.js";

/** One run once it is checked. */
export interface Checked extends Pick<RunAnswers, "id" | "state"> {
  head?: string | null;
  ended?: string;
  rows: Row[];
  /** Its chain could be checked. */
  checked: boolean;
}

/** The FAILs that say only that something required is not there. */
const SHORTFALLS: Record<Requirement, (ReasonCode | undefined)[]> = {
  artifacts: ["artifact-not-kept", "pack-run-erased"],
  complete: ["incomplete", "unclosed", "run-unclosed"],
  signed: ["signature-required", "unclosed", "run-unclosed"],
  sourced: ["claim-unsourced", "unclosed", "run-unclosed"],
  anchored: ["anchor-required", "unclosed", "run-unclosed"],
};

export function isShortfall({ result, code }: Row, requirement?: string): boolean {
  const lists = Object.entries(SHORTFALLS).filter(([name]) => name === (requirement ?? name));
  return result === "FAIL" && lists.some(([, codes]) => codes.includes(code));
}

export function isInconsistency(row: Row): boolean {
  const isOwnQuestion = row.name === "authorship" || row.name === "originality" || ruleOf(row) !== undefined;
  return row.result === "FAIL" && !isOwnQuestion && !isShortfall(row);
}

/** The earliest trusted anchor decides. */
export function windowOf(rows: Row[]): number | null {
  const windows = rows.flatMap(({ window }) => window ?? []);
  return windows.length > 0 ? Math.min(...windows) : null;
}

export function answersOf({ id, state, head = null, ended, rows, checked }: Checked): RunAnswers {
  const named = (name: string): Row[] => rows.filter((row) => row.name === name);
  // One good signature or anchor answers its question, whatever others could not be checked.
  const answer = (name: string): Result =>
    weakest(named(name).filter(({ result }) => result !== "NOT-RUN")) ?? "NOT-RUN";
  const rules = [...new Set(rows.map(ruleOf))].flatMap((rule) =>
    rule ? [[rule, weakest(rows.filter((row) => ruleOf(row) === rule))]] : [],
  );
  return {
    id,
    state,
    head,
    ended: ended ?? null,
    consistency: rows.some(isInconsistency) ? "FAIL" : checked ? "PASS" : "NOT-RUN",
    authorship: answer("authorship"),
    originality: answer("originality"),
    window: windowOf(rows),
    rules: Object.fromEntries(rules),
  };
}

export function totalsOf(runs: RunAnswers[]): Totals {
  const having = (...states: RunAnswers["state"][]): RunAnswers[] => runs.filter(({ state }) => states.includes(state));
  const present = having("sealed", "unsealed", "unclosed");
  let worst: Totals["worst_window"] = null;
  for (const { id, window } of present) {
    if (window !== null && window > (worst?.seconds ?? -1)) worst = { run: id, seconds: window };
  }
  return {
    present: present.length,
    unsealed: having("unsealed").length,
    unclosed: having("unclosed").length,
    erased: having("erased").length,
    deleted: having("deleted").length,
    unanchored: present.filter(({ window }) => window === null).length,
    worst_window: worst,
  };
}
