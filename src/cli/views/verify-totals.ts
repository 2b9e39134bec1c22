// How the runs of a store or a pack fared, question by question.
import { counted, grouped } from "../../util/index.js";
import { formatDuration, type Result, type RunAnswers, type Totals } from "../../verify/index.js";
import { safeLine, table } from "../terminal.js";

const RESULTS: Result[] = ["PASS", "FAIL", "NOT-RUN"];

export function totalsLines(totals: Totals, runs: RunAnswers[]): string[] {
  const { present, unsealed, unclosed, erased, deleted } = totals;
  const rare = [unclosed > 0 && `, ${grouped(unclosed)} unclosed`, deleted > 0 && `, ${grouped(deleted)} deleted`];
  const here = `${grouped(present)} present (${grouped(unsealed)} unsealed${rare[0] || ""})`;
  const counts = `Runs: ${here}, ${grouped(erased)} erased${rare[1] || ""}`;
  return present === 0 ? [counts] : [counts, `Worst tamper window: ${windowText(totals)}`, "", answersTable(runs)];
}

function windowText({ worst_window: worst, unanchored }: Totals): string {
  const known = worst && `${formatDuration(worst.seconds * 1000)}, of run ${safeLine(worst.run)}`;
  if (unanchored === 0) return String(known);
  return `open, for ${counted(unanchored, "run")} with no trusted anchor${known ? `. Among the others: ${known}` : ""}`;
}

function answersTable(runs: RunAnswers[]): string {
  const results = new Map<string, Result[]>();
  for (const { state, consistency, authorship, originality, rules } of runs) {
    if (state === "cited") continue;
    const ruled = Object.entries(rules).map(([rule, result]) => [`policy.${rule}`, result] as const);
    const asked = state === "erased" ? [] : Object.entries({ consistency, authorship, originality });
    for (const [question, result] of [...asked, ...ruled]) {
      if (!results.get(question)?.push(result)) results.set(question, [result]);
    }
  }
  const rows = [...results].map(([question, all]) => [
    question,
    ...RESULTS.map((result) => grouped(all.filter((each) => each === result).length)),
  ]);
  return table([["", "PASS", "FAIL", "NOT RUN"], ...rows]);
}
