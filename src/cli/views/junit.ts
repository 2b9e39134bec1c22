// A replay's report as JUnit XML, with one test case for each run.
import { stripVTControlCharacters } from "node:util";
import type { StoreReport } from "../../replay/index.js";
import { findingLines } from "./replay.js";

/** XML has no way to write most control characters, nor half of a surrogate pair. */
function escaped(text: string): string {
  return stripVTControlCharacters(text)
    .toWellFormed()
    .replace(/(?!\n)[\p{Cc}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A run that could not be checked is an error, since CI would show a skipped one as harmless. */
export function junitView({ runs, findings, summary }: StoreReport): string {
  const cases = runs.map(({ id, result, seconds, finding: index }) => {
    const start = `    <testcase classname="stagewire.replay" name="${escaped(id)}" time="${seconds}"`;
    const finding = index === undefined ? undefined : findings[index];
    if (finding === undefined) return `${start}/>`;
    const tag = result === "FAIL" ? "failure" : "error";
    const { code = "", detail = "" } = finding.rows[0] ?? {};
    const text = [...(finding.example === id ? [] : [`As in the run ${finding.example}:`]), ...findingLines(finding)];
    const problem = `<${tag} type="${code}" message="${escaped(detail)}">${escaped(text.join("\n"))}</${tag}>`;
    return `${start}>\n      ${problem}\n    </testcase>`;
  });
  const time = runs.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3);
  const totals = `name="stagewire replay" tests="${runs.length}" failures="${summary.fail}" errors="${summary.not_run}" time="${time}"`;
  const suite = [`  <testsuite ${totals}>`, ...cases, "  </testsuite>"];
  return ['<?xml version="1.0" encoding="UTF-8"?>', `<testsuites ${totals}>`, ...suite, "</testsuites>", ""].join("\n");
}
