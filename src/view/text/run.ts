import { claimText, type Trust } from "../../format/index.js";
import type { Evaluation } from "../../read/index.js";
import { counted, grouped, paint, safeLine, table } from "../../util/index.js";
import type { RunSummary } from "../model/run.js";
import type { ExchangeSummary, StageSummary } from "../model/stage.js";
import {
  badge,
  dim,
  exchangeLine,
  firstLines,
  indent,
  noteLine,
  outcomeWord,
  paragraphs,
  problemsText,
  shortLine,
  timeTaken,
} from "./parts.js";

export function runText(run: RunSummary, full: boolean): string {
  return paragraphs([
    problemsText(run.problems, full),
    heading(run),
    run.stages.length > 0 && stageTable(run.stages, full),
    limitsOf(run, full).join("\n"),
    dim("Read a stage: stagewire show RUN STAGE\nCheck the run: stagewire verify RUN"),
  ]);
}

function heading(run: RunSummary): string {
  const lacking = run.problems.length > 0 ? paint("red", "damaged") : paint("yellow", "incomplete");
  const closed = `closed, ${run.complete ? "complete" : lacking}`;
  const state = run.closed ? closed : paint("yellow", "not closed: still running, or killed (`stagewire recover`)");
  const tags = Object.entries(run.tags).map(([name, value]) => `${name}=${value}`);
  const other = (label: string, { id, head }: { id: string; head: string }): string[] => [label, `${id} at ${head}`];
  return table([
    ["run", paint("bold", safeLine(run.id))],
    ["state", `${counted(run.stages.length, "record")}, ${state}${run.recovered ? ", recovered after a crash" : ""}`],
    ...run.stages.slice(0, 1).map((first) => ["started", safeLine(run.stages.reduce(earlier, first).started)]),
    ...(tags.length > 0 ? [["tags", safeLine(tags.join(" "))]] : []),
    ...(run.evaluation ? evaluationRows(run.evaluation) : []),
    ...(run.head ? [["head", run.head]] : []),
    ...(run.replayOf ? [other("replay of", run.replayOf)] : []),
    ...(run.output ? [["output", `the result of ${safeLine(run.output)}`]] : []),
    ...(run.continues ? [other("continues", run.continues)] : []),
    ...run.cites.filter(({ head }) => head !== run.continues?.head).map((citation) => other("cites", citation)),
    ...run.citesById.map((id) => ["cites", `${safeLine(id)}, with no head`]),
    ...(run.traces ?? []).map((id) => ["trace", id]),
  ]);
}

const earlier = (a: StageSummary, b: StageSummary): StageSummary =>
  Date.parse(b.started) < Date.parse(a.started) ? b : a;

function stageTable(stages: StageSummary[], full: boolean): string {
  const classes = (trust: Trust[]): string => trust.join(", ") || "none";
  const rows = stages.map((stage) => [
    safeLine(stage.index),
    shortLine(stage.instrumentId === undefined ? stage.node : `${stage.node} (${stage.instrumentId})`, full, 60),
    badge(stage),
    outcomeWord(stage.outcome),
    timeTaken(stage).padStart(7),
    `${classes(stage.trust.inputs)} → ${classes(stage.trust.outputs)}`,
  ]);
  const titles = ["#", "STAGE", "BADGE", "OUTCOME", "   TIME", "TRUST IN → OUT"];
  const [header, ...lines] = table([titles, ...rows]).split("\n");
  const margin = " ".repeat(String(header).indexOf("STAGE") + 2);
  const below = (stage: StageSummary): string[] => linesBelow(stage, full).map((line) => indent(line, margin));
  return [dim(String(header)), ...stages.flatMap((stage, i) => [lines[i], ...below(stage)])].join("\n");
}

function linesBelow({ parent, driverCall, outcome, exchanges, notes }: StageSummary, full: boolean): string[] {
  const worthALine = notes.filter(({ kind }) => full || kind !== "undeclared");
  return [
    ...(parent ? [dim(`inside ${safeLine(parent)}`)] : []),
    ...(driverCall?.request ? [shortLine(driverCall.request, full, 120) + replyPart(driverCall.reply, full)] : []),
    ...(outcome.class === "refused" ? [shortLine(outcome.reason, full)] : []),
    ...(outcome.class === "error"
      ? [shortLine(`${outcome.status} from ${outcome.origin}: ${outcome.body}`, full)]
      : []),
    ...firstLines(exchanges, 5, full, (exchange) => exchangeLine(exchange, full) + modelPart(exchange)),
    ...firstLines(worthALine, 6, full, (note) => noteLine(note, full)),
  ];
}

const replyPart = (reply: string | undefined, full: boolean): string =>
  reply ? ` → ${shortLine(reply, full, 60)}` : "";

function modelPart({ modelCall }: ExchangeSummary): string {
  if (!modelCall) return "";
  const { requestedModel, answeringModel, usage } = modelCall;
  const parts = [
    requestedModel && `asked ${requestedModel}`,
    answeringModel && `answered by ${answeringModel}`,
    usage?.input !== undefined && `${counted(usage.input, "token")} in`,
    usage?.output !== undefined && `${grouped(usage.output)} out`,
  ].filter(Boolean);
  return parts.length > 0 ? `\n  ${safeLine(parts.join(", "))}` : "";
}

function limitsOf(run: RunSummary, full: boolean): string[] {
  const undeclared = run.stages.filter(({ notes }) => !full && notes.some(({ kind }) => kind === "undeclared")).length;
  const unsaid = `${counted(undeclared, "record")} with something left unsaid, and so at its weakest claim (--full)`;
  const limits = {
    incomplete:
      run.declaresStages || run.stages.length === 0
        ? []
        : ["the run declares no stages, so nothing says what is missing"],
    "no record": run.missing.map(({ stage, optional }) => (optional ? `${stage} (optional)` : stage)),
    "not among the run's stages": run.undeclaredStages,
    gap: run.gaps.map(({ node, stage, reason }) => `${node ?? stage}: ${reason}`),
    boundary: run.boundaries.map(({ kind, name, note }) => `${name} (${kind})${note && `: ${note}`}`),
    "outside any stage": run.outsideCalls.map(
      (call) => `${call.count} × ${call.method} ${call.origin} (${call.owner})`,
    ),
    "may hold a secret that was learned too late to cut": run.lateSecrets,
    undeclared: undeclared > 0 ? [unsaid] : [],
  };
  return Object.entries(limits).flatMap(([label, texts]) =>
    firstLines(texts, 10, full, (text) => `${paint("yellow", label)}: ${shortLine(text, full, 400)}`),
  );
}

/** An evaluation's claim and result, as its records state them: `show` does not verify the run. */
function evaluationRows({ claim, observed, verdict, problem }: Evaluation): string[][] {
  const word = verdict === "pass" ? paint("green", "PASS") : paint("red", "FAIL");
  return [
    ...(claim ? [["claim", `${safeLine(claimText(claim))} on ${safeLine(claim.dataset.id)}`]] : []),
    ["verdict", verdict ? `${word}, observed ${observed}` : `none: ${safeLine(problem?.detail ?? "")}`],
  ];
}
