// Groups the runs of a store's replay by what went wrong, so that one cause is one finding.
import { stageOfNode } from "../format/index.js";
import type { Result } from "../verify/index.js";
import { isUntested, type ReplayRow } from "./report.js";

/** One cause, with the first run that showed it. */
export interface ReplayFinding {
  result: Exclude<Result, "PASS">;
  /** How many runs it touches. */
  count: number;
  /** The id of the run that `rows` come from. */
  example: string;
  /** The cause, and then what else went wrong in that run. */
  rows: ReplayRow[];
}

/** A call that differs explains a missing call, and either explains another outcome or output. */
const CAUSES_FIRST = ["request-differs", "request-not-recorded", "connection-refused", "outcome-differs"];

/** Leaves out what differs from one run to the next: numbers, ids and places in lists. */
const general = (text: string): string => text.replace(/\[[^\]]*\]|[\w-]*\d[\w-]*/g, "#");

/** The error of a stage that threw in the replay alone. A server catches it, so the pipeline itself does not throw. */
function newErrorOf({ code, changes = [] }: ReplayRow): string | undefined {
  const after = code === "output-differs" ? changes.find(({ path }) => path === "outcome")?.after : undefined;
  return after?.startsWith('"error') ? after : undefined;
}

function rank(row: ReplayRow): number {
  return CAUSES_FIRST.indexOf(newErrorOf(row) ? "outcome-differs" : (row.code ?? "")) + 1 || CAUSES_FIRST.length + 1;
}

function causeOf(row: ReplayRow): string {
  const { name, code, subject = "", changes = [] } = row;
  // A detail names the tool, but the same change to the arguments of several tools has one cause.
  const detail = name === "mcp" && changes[0]?.path.startsWith("params") ? "" : row.detail;
  const what = general(newErrorOf(row) ?? detail.replace(/; \d+ later calls? differs? too$/, ""));
  // The name of an item or a change of length depends on the run's data, so only the place of the list counts.
  const place = general(changes[0]?.path ?? "").replace(/(#|:#|\.length).*/, "");
  return [code, stageOfNode(subject), what, code === "output-differs" ? place.split(".", 2) : place].join("\n");
}

/** The rows that kept a run from passing, one for each cause, with the likeliest first. */
export function problemsOf(rows: ReplayRow[]): ReplayRow[] {
  const failures = rows.filter(({ result }) => result === "FAIL");
  const untested = rows.filter(isUntested);
  const problems = [failures, untested, rows.filter(({ result }) => result !== "PASS")].find((some) => some.length > 0);
  const byCause = new Map<string, ReplayRow>();
  for (const row of problems?.toSorted((a, b) => rank(a) - rank(b)) ?? [])
    if (!byCause.has(causeOf(row))) byCause.set(causeOf(row), row);
  return [...byCause.values()];
}

export class Findings {
  readonly #byCause = new Map<string, ReplayFinding>();

  /** Notes a run that did not pass, and gives the finding that it belongs to. */
  add(id: string, result: ReplayFinding["result"], rows: ReplayRow[]): ReplayFinding {
    const problems = problemsOf(rows);
    const cause = problems[0] ? causeOf(problems[0]) : "";
    const finding = this.#byCause.get(cause) ?? { result, count: 0, example: id, rows: problems };
    this.#byCause.set(cause, finding);
    finding.count++;
    return finding;
  }

  /** Failures first, and the most frequent first among them. */
  list(): ReplayFinding[] {
    return [...this.#byCause.values()].sort((a, b) => a.result.localeCompare(b.result) || b.count - a.count);
  }
}
