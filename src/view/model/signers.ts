// Runs whose signature should worry a reader, although no check fails for it.

import { cachedPerObject, groupBy } from "../../util/index.js";
import type { CheckedEvidence, CheckedRun } from "./check.js";

/** For each doubt: its mark in a list, and what follows "This run was". */
export const SIGNER_DOUBTS = {
  compromised: { mark: "Compromised key", phrase: "signed with a compromised key" },
  outdated: { mark: "Key out of date", phrase: "signed outside the dates of a key" },
  stranger: { mark: "Unknown signer", phrase: "signed with a key that your trust file does not list" },
  unsigned: { mark: "Not signed", phrase: "not signed" },
  odd: { mark: "Another signer", phrase: "signed with another key than most" },
};
export type SignerDoubt = keyof typeof SIGNER_DOUBTS;

const keysOf = ({ signatures }: CheckedRun): string => [...new Set(signatures.map(({ key }) => key))].sort().join();

/** By run id. With no trust file, only a run that differs from most of the others is doubted. */
export const signerDoubtsOf = cachedPerObject(({ runs, keys }: CheckedEvidence): Map<string, SignerDoubt> => {
  const present = runs.filter(({ run, cited }) => run?.manifest && !cited);
  const usual = [...groupBy(present, keysOf)].find(([, alike]) => alike.length > present.length / 2)?.[0];
  function doubtOn(run: CheckedRun): SignerDoubt | undefined {
    if (run.answers?.authorship !== "NOT-RUN" && run.answers?.authorship !== "FAIL") return undefined;
    const codes = run.rows.map(({ code }) => code);
    if (codes.includes("key-compromised")) return "compromised";
    if (codes.includes("key-outside-window")) return "outdated";
    if (run.signatures.length === 0) return keys.length > 0 || usual ? "unsigned" : undefined;
    if (keys.length > 0) return codes.includes("key-untrusted") ? "stranger" : undefined;
    return usual && keysOf(run) !== usual ? "odd" : undefined;
  }
  return new Map(present.flatMap((run) => [doubtOn(run) ?? []].flat().map((doubt) => [run.id, doubt] as const)));
});
