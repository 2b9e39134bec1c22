import type { CheckReport, ReplayFinding, StoreReport } from "../../replay/index.js";
import { counted, grouped } from "../../util/index.js";
import type { Result } from "../../verify/index.js";
import { paint, safeLine, table } from "../terminal.js";
import { firstOfEach, someChanges } from "./changes.js";
import { RESULT_LABELS } from "./verify.js";

const LISTED = 30;

type Report = CheckReport<string>;

const label = (result: Result): string => paint(RESULT_LABELS[result][0], RESULT_LABELS[result][1]);

/** Lists at most `LISTED` rows for each reason code. */
function rowLines({ rows }: Pick<Report, "rows">): string[] {
  const listed = firstOfEach(rows, ({ code }) => code ?? "", LISTED);
  const cells = listed.map((row) => [label(row.result), safeLine(row.subject ?? row.name), safeLine(row.detail)]);
  const lines = table(cells).split("\n");
  const rest =
    rows.length > listed.length ? [`… and ${counted(rows.length - listed.length, "more row")}; --json lists all`] : [];
  return [...listed.flatMap(({ changes = [] }, i) => [lines[i] as string, ...someChanges(changes)]), ...rest];
}

export function rederiveView(report: Report): string {
  const { pass, fail, not_run, result } = report.summary;
  const totals = `${counted(pass, "receipt")} held, ${fail} failed, ${not_run} not run`;
  const untested = pass > 0 ? `not every receipt could be tested; ${totals}` : "no receipt could be called again";
  const verdict = result === "NOT-RUN" ? untested : totals;
  return [...rowLines(report), "", `${label(result)}: ${verdict}.`].join("\n");
}

export function replayView(report: Report): string {
  const { result } = report.summary;
  const answered = report.rows.filter(
    (row) => row.name === "exchange" && (row.result === "PASS" || row.answered),
  ).length;
  const sent = report.rows.filter((row) => row.sent).length;
  const calls = `${counted(answered, "HTTP call")} answered from the run, ${sent || "none"} sent`;
  const verdict = {
    PASS: calls,
    FAIL: `the replay differs from the run; ${calls}`,
    "NOT-RUN":
      report.summary.pass > 0
        ? `no difference was found, but not all could be compared; ${calls}`
        : "nothing could be checked",
  };
  return [...rowLines(report), "", `${label(result)}: ${verdict[result]}.`].join("\n");
}

/** Each row, with its changes under it. */
export function findingLines({ rows }: Pick<ReplayFinding, "rows">): string[] {
  const lines = rows
    .slice(0, ROWS_OF_FINDING)
    .flatMap(({ name, subject = name, detail, changes = [] }) => [
      `  ${safeLine(`${subject}: ${detail}`)}`,
      ...someChanges(changes),
    ]);
  return rows.length > ROWS_OF_FINDING ? [...lines, "  … and more; --json lists them"] : lines;
}

const ROWS_OF_FINDING = 6;

export function storeView({ runs, findings, notes, summary }: StoreReport): string {
  const shown = findings
    .slice(0, LISTED)
    .flatMap((finding) => [
      `${label(finding.result)}  ${counted(finding.count, "run")}${finding.count > 1 ? ", such as" : ":"} ${safeLine(finding.example)}`,
      ...findingLines(finding),
      "",
    ]);
  if (findings.length > LISTED)
    shown.push(`… and ${counted(findings.length - LISTED, "more finding")}; --json lists all`, "");
  const live = runs.flatMap(({ id, outputs }) =>
    outputs?.length ? [`  ${safeLine(id)}`, ...someChanges(outputs)] : [],
  );
  if (live.length > 0) shown.push("Old and new outputs of the runs that sent a request:", ...live, "");
  const same = runs.filter(({ outputs }) => outputs?.length === 0).length;
  if (same > 0) shown.push(`In ${counted(same, "run")} that sent a request, the outputs are as before.`, "");
  const noted = notes.map(({ note, count }) => `In ${counted(count, "run")}, ${safeLine(note)}`);
  const { pass, fail, not_run, result } = summary;
  const totals = `${grouped(pass)} passed, ${grouped(fail)} differed, ${grouped(not_run)} could not be checked`;
  const verdict = `${label(result)}: of ${counted(runs.length, "run")}, ${totals}.`;
  return [...shown, ...noted, ...(noted.length > 0 ? [""] : []), verdict].join("\n");
}
