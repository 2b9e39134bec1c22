// `verify --csv`: a row for each run, and a column for each question and rule.
import { ONLY_COPIES } from "../../lineage/index.js";
import {
  type Report,
  type Result,
  type Row,
  RULES,
  RUN_RULES,
  type RunAnswers,
  ruleOf,
  weakest,
} from "../../verify/index.js";
import { csvOf } from "../listing.js";
import { safeLine } from "../terminal.js";

/** A spreadsheet cuts a cell at 32,767 characters, so what does not fit goes on in further columns. */
const CELL_LENGTH = 32_000;

export async function workpaper({ rows, summary, runs = [] }: Report): Promise<string> {
  const tried = new Set(rows.map(ruleOf));
  const rules = RULES.filter((rule) => tried.has(rule));
  const isAlone = runs.length === 1 && rows.every(({ run }) => run === undefined);
  const byRun = new Map<string | undefined, Row[]>([undefined, ...runs.map(({ id }) => id)].map((id) => [id, []]));
  const ofWhole = byRun.get(undefined) as Row[];
  for (const row of rows) (byRun.get(isAlone ? runs[0]?.id : row.run) ?? ofWhole).push(row);

  // Only a rule about the ledger gives every run the store's result. A PASS on other rules does not cover erased runs.
  const ofLedger = (rule: string): Result | undefined =>
    (RUN_RULES as readonly string[]).includes(rule)
      ? undefined
      : weakest(ofWhole.filter((row) => ruleOf(row) === rule));
  const ledgerResults = new Map(rules.map((rule) => [rule, ofLedger(rule)]));

  // A bare PASS in this rule's column would claim more than was seen.
  const notes = tried.has("neverCopied") ? [`neverCopied: ${ONLY_COPIES}`] : [];

  function line(run: Partial<RunAnswers>, at: number): string[] {
    const own = run.id === undefined ? [] : (byRun.get(run.id) ?? []);
    const results = [run.consistency, run.authorship, run.originality];
    const ruled = rules.map((rule) => run.rules?.[rule] ?? ledgerResults.get(rule));
    const cells = [run.id, run.state, run.ended, run.head, ...results, run.window, ...ruled, summary.result];
    const [first = "", ...rest] = cellsOf(own, run.id);
    // Exceptions that concern the whole store go in the first row only.
    const [whole = "", ...further] = at === 0 ? cellsOf(ofWhole) : [];
    return [...cells.map((cell) => String(cell ?? "")), first, whole, ...notes, ...rest, ...further];
  }
  const questions = ["consistency", "authorship", "originality", "window_seconds"];
  const heading = [
    "id",
    "state",
    "ended",
    "head",
    ...questions,
    ...rules,
    "overall",
    "exceptions",
    "overall_exceptions",
    ...notes.map(() => "note"),
  ];
  const lines = (runs.length > 0 ? runs : [{}]).map(line);
  const width = lines.reduce((most, { length }) => Math.max(most, length), heading.length);
  const padded = (cells: string[], filler: (at: number) => string): string[] =>
    Array.from({ length: width }, (_, at) => cells[at] ?? filler(at - heading.length + 1));
  const table = [padded(heading, (number) => `more_${number}`), ...lines.map((cells) => padded(cells, () => ""))];
  return csvOf(table);
}

function cellsOf(rows: Row[], own?: string): string[] {
  const said = rows.flatMap(({ result, code, run, subject, detail }) => {
    const place = [run !== own && run, code !== "unanchored" && subject].filter(Boolean).join("/");
    return result === "PASS" ? [] : safeLine(`${result} ${code}: ${place && `${place}: `}${detail}`);
  });
  const cells: string[] = [];
  for (const text of new Set(said)) {
    const last = cells.at(-1);
    if (last === undefined || last.length + text.length > CELL_LENGTH) cells.push(text);
    else cells[cells.length - 1] = `${last} | ${text}`;
  }
  return cells;
}
