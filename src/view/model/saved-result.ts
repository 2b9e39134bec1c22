// A verdict as plain text, with all that someone needs to tell later what was checked, against what, when and by what.

import { type CheckedEvidence, resultOf } from "./check.js";
import { explainedProblems } from "./findings.js";
import { testedRules } from "./rules.js";
import { TRUSTED_KINDS, type TrustedFile } from "./trusted.js";
import { QUESTIONS, verdictOf } from "./verdict.js";
import { formatTime, sentence, visible } from "./wording.js";

export function checkedByText({ time }: CheckedEvidence, version: string): string {
  return `Checked on ${formatTime(time)}, by this computer's clock, with stagewire ${version}.`;
}

export function savedResult(
  checked: CheckedEvidence,
  subject: string,
  trusted: TrustedFile[],
  version: string,
): string {
  const { headline, caveats, answers } = verdictOf(checked, subject);
  const part = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : ["", title, ...lines.map((line) => `- ${line}`)];
  const lines = [
    headline,
    ...caveats.map(sentence),
    "",
    `What was checked: ${subject}`,
    checkedByText(checked, version),
    ...part(
      "Problems",
      explainedProblems(checked).map(({ text }) => text),
    ),
    ...part(
      "Questions",
      QUESTIONS.flatMap(([name, question]) => {
        const answer = answers[name];
        return answer ? `${question} ${answer.result}. ${answer.text}` : [];
      }),
    ),
    ...part(
      "Rules tested",
      testedRules(checked).map(({ result, rule, terms }) => `${result} ${rule}: ${terms}`),
    ),
    ...part(
      "Your files",
      trusted.map(({ kind, name, digest }) => `${TRUSTED_KINDS[kind]} ${name} ${digest}`),
    ),
    ...part(
      "Runs, with their heads",
      checked.runs.map((run) => `${resultOf(run)} ${run.id} ${run.answers?.head ?? "no head"}`),
    ),
  ];
  // A recorded name must not be able to start a line of its own.
  return `${lines.map((line) => visible(line).replaceAll("\n", " ")).join("\n")}\n`;
}
