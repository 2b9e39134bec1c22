// Whether the evidence can be relied on, in ordinary words. No verdict here is better than the verifier's.
import { counted, grouped } from "../../util/index.js";
import { formatDuration, isInconsistency, type ReasonCode, type Result, type Row } from "../../verify/index.js";
import { type CheckedEvidence, type CheckedRun, isDamage } from "./check.js";
import { explainedProblems } from "./findings.js";
import { limitSentences } from "./limits.js";
import { testedRules } from "./rules.js";
import { outcomeOfRun } from "./run.js";
import { SIGNER_DOUBTS, signerDoubtsOf } from "./signers.js";
import { few, formatTime, inQuotes, shortDigest } from "./wording.js";

export interface PlainVerdict {
  /** `caution`: nothing failed, but less was checked than was meant to be here, or a run had an error. */
  tone: "pass" | "caution" | "fail" | "none";
  headline: string;
  /** What a reader might wrongly assume from the headline alone. */
  caveats: string[];
  answers: Record<"consistency" | "authorship" | "originality", VerdictAnswer> & { policy?: VerdictAnswer };
}

export const QUESTIONS = [
  ["consistency", "Is it intact?"],
  ["authorship", "Who made it?"],
  ["originality", "Is it the original?"],
  ["policy", "Within your policy?"],
] as const;

export interface VerdictAnswer {
  result: Result;
  text: string;
}

/** `subject` is what was checked, as in "The copy inside this page". */
export function verdictOf(checked: CheckedEvidence, subject: string): PlainVerdict {
  const own = checked.runs.length === 1 ? checked.runs : checked.runs.filter(({ cited }) => !cited);
  const present = own.filter(({ run }) => run);
  const answers = {
    consistency: consistencyOf(checked),
    authorship: authorshipOf(checked, present),
    originality: originalityOf(checked, present),
    policy: checked.policy ? policyOf(checked, own) : undefined,
  };
  if (checked.result === "FAIL") {
    const count = explainedProblems(checked).length;
    const headline = checked.rows.some(isDamage)
      ? `Do not rely on this: ${counted(count, "problem")} found`
      : `This does not meet your policy: ${counted(count, "rule is", "rules are")} not met`;
    return { tone: "fail", headline, caveats: warningsOf(checked, own), answers };
  }
  if (checked.result === "NOT-RUN") {
    return {
      tone: "none",
      headline: "No verdict: this could not be checked in full",
      caveats: warningsOf(checked, own),
      answers,
    };
  }
  const unknown = [
    answers.authorship.result !== "PASS" && "who made it",
    answers.originality.result !== "PASS" && "that it is the original",
  ].filter(Boolean);
  const [first, ...others] = warningsOf(checked, own);
  const unshown = unknown.length > 0 ? [`Being intact does not show ${unknown.join(", or ")}`] : [];
  const caveats = [...others, ...remarksOn(own), ...unshown];
  if (first === undefined) return { tone: "pass", headline: `${subject} is intact`, caveats, answers };
  return { tone: "caution", headline: `${subject} is intact, but ${first.toLowerCase()}`, caveats, answers };
}

const has = (rows: Row[], ...codes: ReasonCode[]): boolean => rows.some(({ code }) => code && codes.includes(code));

/** A sentence about the runs that match, starting "This run" or "2 of the 5 runs". Empty if none matches. */
function some(runs: CheckedRun[], matches: (run: CheckedRun) => unknown, one: string, many = one): string[] {
  const count = runs.filter(matches).length;
  if (count === 0) return [];
  if (runs.length === 1) return [`This run ${one}`];
  return [`${grouped(count)} of the ${grouped(runs.length)} runs ${count === 1 ? one : many}`];
}

const isState = (state: string) => (run: CheckedRun) => run.answers?.state === state;

/** The reasons to show intact evidence with a caution instead of in green. */
function warningsOf(checked: CheckedEvidence, own: CheckedRun[]): string[] {
  const { rows } = checked;
  const doubts = signerDoubtsOf(checked);
  const lacksContent = has(rows, "pack-no-content") || own.some(({ rows }) => has(rows, "artifact-not-kept"));
  return [
    ...Object.entries(SIGNER_DOUBTS).flatMap(([doubt, { phrase }]) =>
      some(own, ({ id }) => doubts.get(id) === doubt, `was ${phrase}`, `were ${phrase}`),
    ),
    ...some(own, isState("erased"), "was erased and cannot be checked", "were erased and cannot be checked"),
    ...some(own, isState("unclosed"), "never finished"),
    ...(lacksContent ? ["Some content is not here and was not checked"] : []),
    ...some(own, ({ run }) => run && outcomeOfRun(run) === "error", "had an error"),
  ];
}

function remarksOn(own: CheckedRun[]): string[] {
  const isIncomplete = ({ run, rows }: CheckedRun): unknown =>
    run && has(rows, "incomplete") && limitSentences(run).length;
  return [
    ...some(own, ({ run }) => run && outcomeOfRun(run) === "refused", "had a refusal"),
    ...some(own, isIncomplete, "may not have recorded everything"),
  ];
}

function consistencyOf({ rows, runs, result }: CheckedEvidence): VerdictAnswer {
  if (rows.some(isInconsistency)) return { result: "FAIL", text: "No. Something was changed, removed or added." };
  const results = runs.flatMap(({ answers }) => (answers?.state === "erased" ? [] : answers?.consistency));
  return result === "PASS" || (results.length > 0 && results.every((each) => each === "PASS"))
    ? { result: "PASS", text: "Yes. Every record agrees with the others, and with the content that is here." }
    : { result: "NOT-RUN", text: "Not known. It could not be checked." };
}

/** For one question: the runs that pass it, and the result for all the evidence. */
function tally(
  name: "authorship" | "originality",
  { rows }: CheckedEvidence,
  runs: CheckedRun[],
): [CheckedRun[], Result] {
  const passing = runs.filter(({ answers }) => answers?.[name] === "PASS");
  if (rows.some((row) => row.name === name && row.result === "FAIL")) return [passing, "FAIL"];
  return [passing, runs.length > 0 && passing.length === runs.length ? "PASS" : "NOT-RUN"];
}

function authorshipOf(checked: CheckedEvidence, runs: CheckedRun[]): VerdictAnswer {
  const [passing, result] = tally("authorship", checked, runs);
  const { rows, keys } = checked;
  const say = (text: string): VerdictAnswer => ({ result, text });
  if (has(rows, "signature-required")) return say("Your policy requires a signature by a key that you trust.");
  if (result === "FAIL") return say("A signature does not fit these records.");
  const signers = passing.flatMap(({ signatures, rows }) =>
    signatures
      .filter(({ path }) => !rows.some((row) => row.subject === path && row.result !== "PASS"))
      .map(({ key }) => inQuotes(keys.find(({ key_id }) => key_id === key)?.label)),
  );
  const signed = `by ${few(signers)}, according to your trust file`;
  if (result === "PASS") return say(`Signed ${signed}.`);
  if (passing.length > 0)
    return say(`Only ${grouped(passing.length)} of the ${grouped(runs.length)} runs: signed ${signed}.`);
  if (has(rows, "key-compromised")) return say("Signed with a key that your trust file marks as compromised.");
  if (has(rows, "key-outside-window")) return say("Signed, but outside the dates that your trust file gives the key.");
  const claimed = runs.flatMap(({ signatures }) =>
    signatures.map(
      ({ key, signer }) => `the key ${shortDigest(key)}${signer ? ` (it calls itself ${inQuotes(signer)})` : ""}`,
    ),
  );
  if (claimed.length === 0) return say("Not known. Nothing here is signed.");
  if (!has(rows, "key-untrusted")) return say("Not known. There is a signature, which could not be checked.");
  return say(
    `Not known yet. Signed with ${few(claimed)}, which ${keys.length > 0 ? "your trust file does not list" : "only a trust file can vouch for"}.`,
  );
}

function originalityOf(checked: CheckedEvidence, runs: CheckedRun[]): VerdictAnswer {
  const [passing, result] = tally("originality", checked, runs);
  const { rows } = checked;
  const say = (text: string): VerdictAnswer => ({ result, text });
  if (has(rows, "anchor-required")) return say("Your policy requires a time-stamp from a service that you trust.");
  // The proof may be of a run's place in the ledger, which is no time-stamp.
  if (result === "FAIL") return say("These records do not fit a proof that came with them.");
  const window = passing.reduce((worst, { answers }) => Math.max(worst, answers?.window ?? 0), 0);
  const after = `${formatDuration(window * 1000)} after`;
  const [only] = runs;
  if (result === "PASS" && runs.length === 1) {
    return say(
      `Unchanged since ${after} its stated end, ${formatTime(only?.answers?.ended)}, says a service that you trust.`,
    );
  }
  const dated = `unchanged since at most ${after} its stated end, says a service that you trust.`;
  if (result === "PASS") return say(`Each run is ${dated}`);
  if (passing.length > 0)
    return say(`Only ${grouped(passing.length)} of the ${grouped(runs.length)} runs: each is ${dated}`);
  if (has(rows, "anchor-untrusted"))
    return say("Not known yet. There is a time-stamp, but you have added no root for its service.");
  if (has(rows, "anchor-pending")) return say("Not known yet. The time-stamp still waits for a Bitcoin block.");
  return say("Not known. No outside service dates it, so its maker could have rewritten all of it.");
}

function policyOf(checked: CheckedEvidence, own: CheckedRun[]): VerdictAnswer {
  if (has(checked.rows, "policy-empty")) return { result: "NOT-RUN", text: "Your policy has no rule." };
  const tested = testedRules(checked);
  const erased = some(
    own,
    isState("erased"),
    "was erased, so its records were not tested.",
    "were erased, so their records were not tested.",
  );
  const say = (result: Result, text: string): VerdictAnswer => ({ result, text: [text, ...erased].join(" ") });
  const named = (result: Result): string =>
    few(tested.flatMap((each) => (each.result === result ? inQuotes(each.rule) : [])));
  if (tested.length === 0) return say("NOT-RUN", "No rule of your policy was tested on this.");
  if (named("FAIL")) return say("FAIL", `No. It does not meet ${named("FAIL")}.`);
  if (named("NOT-RUN")) return say("NOT-RUN", `The evidence cannot settle ${named("NOT-RUN")}.`);
  return say("PASS", `Yes. It meets the ${counted(tested.length, "rule")} listed below.`);
}
