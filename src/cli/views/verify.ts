import type { RunReport } from "../../verify/chain/run.js";
import type { Result, Row } from "../../verify/report.js";
import { paint, safeLine } from "../terminal.js";

const LABELS = { PASS: ["green", "PASS"], FAIL: ["red", "FAIL"], "NOT-RUN": ["yellow", "NOT RUN"] } as const;
/** Rows whose detail a reader must compare with what they know, or would otherwise never see. */
const ALWAYS_SHOWN = new Set(["authorship", "originality", "citations", "draw", "selection"]);
const MOST_FAILURES = 5;
const MOST_SOURCES = 8;

export function verifyView(report: RunReport, verbose: boolean): string {
  const sections = verbose ? [report.rows.map((row) => line(row))] : summaryOf(report.rows);
  return [...sections.filter((lines) => lines.length > 0).map((lines) => lines.join("\n")), verdict(report)].join(
    "\n\n",
  );
}

function summaryOf(rows: Row[]): string[][] {
  const having = (result: Result): Row[] => rows.filter((row) => row.result === result);
  const passed = having("PASS");
  const shown = passed.filter((row) => ALWAYS_SHOWN.has(row.name));
  const doubted = new Set(having("FAIL").map((row) => row.name));
  const names = new Set(passed.map((row) => row.name).filter((name) => name !== "sources" && !doubted.has(name)));
  return [
    sourceLines(passed.filter((row) => row.name === "sources" && row.run === undefined)),
    [
      ...(names.size > 0 ? [`${label("PASS")} ${[...names].map(safeLine).join(", ")}`] : []),
      ...groupsOf(shown).flatMap((group) => someOf(group, group[0]?.run === undefined ? MOST_FAILURES : 1)),
      ...groupsOf(having("NOT-RUN")).map(notRunLine),
      ...groupsOf(having("FAIL")).flatMap((group) => someOf(group, MOST_FAILURES)),
    ],
  ];
}

function groupsOf(rows: Row[]): Row[][] {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const key = `${row.name} ${row.code}`;
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return [...groups.values()];
}

function someOf(group: Row[], most: number): string[] {
  const lines = group.slice(0, most).map((row) => line(row));
  return group.length > most ? [...lines, `        and ${more(group.length - most)}`] : lines;
}

/** Said once, however many records it is true of. */
function notRunLine(group: Row[]): string {
  const first = group[0] as Row;
  if (group.length === 1) return line(first);
  if (group.every((row) => row.detail === first.detail)) {
    return `${line({ ...first, subject: undefined, run: undefined })} (${group.length} times)`;
  }
  return `${line(first)} (and ${more(group.length - 1)})`;
}

function sourceLines(rows: Row[]): string[] {
  if (rows.length === 0) return [];
  const lines = rows.slice(0, MOST_SOURCES).map((row) => `  ${safeLine(row.detail)}`);
  if (rows.length > MOST_SOURCES) lines.push(`  and ${more(rows.length - MOST_SOURCES)}`);
  return ["Bytes entered from outside the chain at:", ...lines];
}

function more(number: number): string {
  return `${number} more; see --verbose`;
}

function label(result: Result): string {
  const [colour, text] = LABELS[result];
  return paint(colour, text) + " ".repeat("NOT RUN".length - text.length);
}

function line({ result, name, detail, code, subject, run }: Row): string {
  const place = [run, subject].filter(Boolean).join("/");
  return `${label(result)} ${safeLine(`${name}: ${place ? `${place}: ` : ""}${detail}${code ? ` [${code}]` : ""}`)}`;
}

function verdict({ summary, run }: RunReport): string {
  const word = summary.result === "NOT-RUN" ? paint("yellow", "NOT VERIFIED") : label(summary.result).trimEnd();
  const counts = `${summary.pass} passed, ${summary.fail} failed, ${summary.not_run} not run`;
  if (!run) return `${word}: ${counts}`;
  const state = !run.closed ? ", unclosed" : run.complete || summary.result !== "PASS" ? "" : ", incomplete";
  return `${word}: run ${safeLine(run.id)}${state} (${counts})`;
}
