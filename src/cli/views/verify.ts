import { appendTo, counted, groupBy, grouped } from "../../util/index.js";
import {
  formatDuration,
  type Result,
  type Row,
  RULES,
  type Rule,
  type RunAnswers,
  type RunReport,
  ruleOf,
  type Totals,
} from "../../verify/index.js";
import { paint, safeLine, table } from "../terminal.js";

export const RESULT_LABELS = {
  PASS: ["green", "PASS"],
  FAIL: ["red", "FAIL"],
  "NOT-RUN": ["yellow", "NOT RUN"],
} as const;
/** Rows whose detail a reader must compare with what they know, or would otherwise never see. */
const ALWAYS_SHOWN = new Set([
  "authorship",
  "originality",
  "citations",
  "inclusion",
  "batches",
  "runs",
  "draw",
  "sourced",
]);
/** Reason codes for which the summary lists the affected runs by id. */
const NAMING_RUNS = new Set<string | undefined>(["run-unsealed", "run-unclosed"]);
const MOST_FAILURES = 5;
const MOST_NAMED = 20;
const MOST_SOURCES = 8;
const INDENT = " ".repeat("NOT RUN ".length);

export function verifyView(report: RunReport, verbose: boolean): string {
  const { rows, totals, runs = [] } = report;
  const sections = verbose ? [rows.map((row) => line(row))] : summaryOf(rows);
  if (totals) sections.push(totalsLines(totals, runs));
  sections.push(explainHint(report));
  return [...sections.filter((lines) => lines.length > 0).map((lines) => lines.join("\n")), verdict(report)].join(
    "\n\n",
  );
}

/** Only a FAIL gets a code as the example: the first NOT RUN row is seldom the one that withheld the verdict. */
function explainHint({ rows, summary }: RunReport): string[] {
  if (summary.result === "PASS") return [];
  const code = rows.find(({ result }) => result === "FAIL")?.code ?? "CODE";
  return [`To look up a code in brackets: stagewire explain ${code}`];
}

function summaryOf(rows: Row[]): string[][] {
  const having = (result: Result): Row[] => rows.filter((row) => row.result === result);
  const passed = having("PASS");
  const isShown = (row: Row): boolean => ALWAYS_SHOWN.has(row.name) || ruleOf(row) !== undefined;
  // Leave out each run's tamper window in a store or a pack: the totals give the worst one.
  const shown = passed
    .filter((row) => isShown(row) && !(row.run && row.window !== undefined))
    .sort((a, b) => placeOf(a) - placeOf(b));
  const told = new Set(["sources", ...[...passed.filter(isShown), ...having("FAIL")].map((row) => row.name)]);
  const names = new Set(passed.map((row) => row.name).filter((name) => !told.has(name)));
  return [
    sourceLines(passed.filter((row) => row.name === "sources" && row.run === undefined)),
    [
      ...(names.size > 0 ? [`${label("PASS")} ${[...names].map(safeLine).join(", ")}`] : []),
      ...groupsOf(shown).flatMap(passLines),
      ...groupsOf(having("NOT-RUN")).flatMap(notRunLines),
      ...groupsOf(having("FAIL")).flatMap((group) => someOf(group, MOST_FAILURES)),
    ],
  ];
}

/** Groups rows by check and code. A rule's PASS rows also group by detail, which says if it had nothing to test. */
function groupsOf(rows: Row[]): Row[][] {
  return [...groupBy(rows, (row) => `${row.name} ${row.code ?? (ruleOf(row) && row.detail)}`).values()];
}

/** The rules come last, in the order of the docs. */
function placeOf(row: Row): number {
  return RULES.indexOf(ruleOf(row) as Rule);
}

function passLines(rows: Row[]): string[] {
  const first = rows[0] as Row;
  if (first.run === undefined) return someOf(rows, MOST_FAILURES);
  if (!ruleOf(first)) return someOf(rows, 1);
  return [line({ ...first, run: undefined, detail: `${counted(rows.length, "run")}: ${first.detail}` })];
}

function someOf(rows: Row[], most: number): string[] {
  const rest = rows.length > most ? [`${INDENT}and ${more(rows.length - most)}`] : [];
  return [...rows.slice(0, most).map(line), ...rest];
}

/** Sums up a group of NOT RUN rows, instead of printing a line for each record. */
function notRunLines(rows: Row[]): string[] {
  const first = rows[0] as Row;
  if (rows.length === 1) return [line(first)];
  const general = line({ ...first, subject: undefined, run: undefined });
  if (NAMING_RUNS.has(first.code)) {
    const named = rows.slice(0, MOST_NAMED).map((row) => safeLine(row.run ?? ""));
    const rest = rows.length > MOST_NAMED ? ` and ${more(rows.length - MOST_NAMED)}` : "";
    return [general, INDENT + named.join(", ") + rest];
  }
  if (first.code === "run-erased") return someOf(rows, MOST_NAMED);
  if (ruleOf(first)) return someOf(rows, MOST_FAILURES);
  const same = rows.every((row) => row.detail === first.detail);
  return [same ? `${general} (${counted(rows.length, "time")})` : `${line(first)} (and ${more(rows.length - 1)})`];
}

function sourceLines(rows: Row[]): string[] {
  if (rows.length === 0) return [];
  const lines = rows.slice(0, MOST_SOURCES).map((row) => `  ${safeLine(row.detail)}`);
  if (rows.length > MOST_SOURCES) lines.push(`  and ${more(rows.length - MOST_SOURCES)}`);
  return ["Bytes entered from outside the chain at:", ...lines];
}

function more(number: number): string {
  return `${grouped(number)} more; see --verbose`;
}

function label(result: Result): string {
  const [colour, text] = RESULT_LABELS[result];
  return paint(colour, text) + " ".repeat("NOT RUN".length - text.length);
}

function line({ result, name, detail, code, subject, run }: Row): string {
  const place = [run, subject].filter(Boolean).join("/");
  const text = subject && detail.startsWith(`${subject} `) ? `it${detail.slice(subject.length)}` : detail;
  return `${label(result)} ${safeLine(`${name}: ${place ? `${place}: ` : ""}${text}${code ? ` [${code}]` : ""}`)}`;
}

function verdict({ summary, run }: RunReport): string {
  const word = summary.result === "NOT-RUN" ? paint("yellow", "NOT VERIFIED") : label(summary.result).trimEnd();
  const counts = `${summary.pass} passed, ${summary.fail} failed, ${summary.not_run} not run`;
  if (!run) return `${word}: ${counts}`;
  const state = !run.closed ? ", unclosed" : run.complete || summary.result !== "PASS" ? "" : ", incomplete";
  return `${word}: run ${safeLine(run.id)}${state} (${counts})`;
}

const RESULTS: Result[] = ["PASS", "FAIL", "NOT-RUN"];

function totalsLines(totals: Totals, runs: RunAnswers[]): string[] {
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
    for (const [question, result] of [...asked, ...ruled]) appendTo(results, question, result);
  }
  const rows = [...results].map(([question, all]) => [
    question,
    ...RESULTS.map((result) => grouped(all.filter((each) => each === result).length)),
  ]);
  return table([["", "PASS", "FAIL", "NOT RUN"], ...rows]);
}
