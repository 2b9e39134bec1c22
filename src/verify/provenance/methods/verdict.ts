import type { PROVENANCE_CODES } from "../codes.js";

/** What a proof shows: that its subject existed by a time, or why it does not. */
export type ProofVerdict = TimeBound | ProofFailure;

interface TimeBound {
  result: "PASS";
  /** In milliseconds, with the source's own inaccuracy added. */
  existedBy: number;
  /** Who says so, as in "according to …". */
  witness: string;
}

export interface ProofFailure {
  result: "FAIL" | "NOT-RUN";
  code: keyof typeof PROVENANCE_CODES | "unreadable";
  detail: string;
}

export function refuted(code: ProofFailure["code"], detail: string): ProofFailure {
  return { result: "FAIL", code, detail };
}

export function unproven(code: ProofFailure["code"], detail: string): ProofFailure {
  return { result: "NOT-RUN", code, detail };
}

/** Combines the verdicts on a proof's parts: any FAIL wins, then the PASS with the earliest time, then the first. */
export function combineVerdicts(verdicts: readonly ProofVerdict[]): ProofVerdict | undefined {
  const bounds = verdicts.filter((verdict) => verdict.result === "PASS").sort((a, b) => a.existedBy - b.existedBy);
  return verdicts.find(({ result }) => result === "FAIL") ?? bounds[0] ?? verdicts[0];
}
