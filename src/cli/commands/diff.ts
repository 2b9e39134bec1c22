import {
  type Cause,
  type Comparison,
  type DiffReport,
  diff,
  differs,
  type Ignored,
  type StageDiff,
  type Verdict,
} from "../../diff/index.js";
import { counted, groupBy, truncated } from "../../util/index.js";
import { defineCommand, EXIT_CODES, JSON_FLAG, listFlag, switchFlag } from "../command.js";
import { paint, printResult, safeLine, table, withProgress } from "../terminal.js";
import { firstOfEach, someChanges } from "../views/changes.js";

export default defineCommand({
  summary: "Find the first stage at which two runs part, and why",
  operands: ["A", "B"],
  flags: {
    ignore: listFlag("FIELD", "Leave out took, meta.took or STAGE:took"),
    all: switchFlag("List every call, and show the differences of downstream stages too"),
    json: JSON_FLAG,
  },
  notes: [
    "The calls of a stage are paired by their inputs, and by their numbers only where the inputs are equal. " +
      "Which stage leads to which is read from the run's edges. Where no edge shows the origin of a changed " +
      'input, the last differing stage is taken, and the row says "judged by order".',
    "--ignore NAME leaves out any member, input, output or constant of that name, also inside JSON text, JSON " +
      "lines and server-sent events. A dotted name skips positions in lists. Use '#private' for private fields.",
    "--json prints { a, b, first, stages, cited, otherInput, ignored, summary }, which the type DiffReport of " +
      "stagewire/replay describes.",
    "The exit code is 1 if an output differs. A changed input or setting alone does not count. It is 2 if a run " +
      "does not verify, or if no difference shows but something could not be compared.",
  ],
  examples: ["stagewire diff runs/MONDAY runs/TUESDAY", "stagewire diff runs/A runs/B --ignore search:took --json"],
  async run([a = "", b = ""], { ignore, all = false, json }) {
    const report = await withProgress("Comparing", (onProgress) => diff(a, b, { ignore, onProgress }));
    printResult(report, json, () => diffView(report, all));
    return EXIT_CODES[report.summary.result];
  },
});

const VERDICTS: Record<Verdict, [text: string, colour: Parameters<typeof paint>[0]]> = {
  same: ["same", "dim"],
  "first-difference": ["FIRST DIFFERENCE", "red"],
  downstream: ["downstream", "yellow"],
  reconverged: ["reconverged", "green"],
  "could-not-check": ["could not check", "yellow"],
  added: ["ONLY IN B", "red"],
  missing: ["ONLY IN A", "red"],
};

/** Without --all: how many calls are listed for each verdict, and how many first differences are explained. */
const LISTED = 20;
const EXPLAINED = 3;

function diffView(report: DiffReport, all: boolean): string {
  return [...comparisonBlocks(report, all), ...ignoredBlock(report.ignored), conclusion(report)].join("\n\n");
}

function comparisonBlocks({ a, b, otherInput, stages, cited }: Comparison, all: boolean): string[] {
  const firsts = stages.filter(({ verdict }) => verdict === "first-difference");
  const explained = all ? stages.filter(({ changes }) => changes.length > 0) : firsts.slice(0, EXPLAINED);
  const shown = new Set(explained);
  // A changed input is to be expected downstream. Any other change is reported, whatever the verdict.
  const alsoChanged = stages.flatMap((stage) => {
    const news = stage.causes.filter(({ kind }) => kind !== "input" && kind !== "request");
    return shown.has(stage) || news.length === 0
      ? []
      : [[`Also changed at ${nameOf(stage)}:`, ...someChanges(news)].join("\n")];
  });
  return [
    `A  ${safeLine(a.id)}\nB  ${safeLine(b.id)}`,
    stageTable(stages, all),
    ...(otherInput
      ? [[`${otherInputTitle(otherInput.node)}:`, ...someChanges(otherInput.changes, all ? Infinity : 3)].join("\n")]
      : []),
    ...explained.map((stage) => explanation(stage, all)),
    ...(all ? alsoChanged : alsoChanged.slice(0, EXPLAINED)),
    ...cited.flatMap(({ node, comparison, reason = "" }) => {
      const title = paint("bold", `The runs that ${safeLine(node)} cites`);
      if (comparison === undefined) return `${title} could not be compared. ${safeLine(reason)}`;
      if (comparison.summary.result === "PASS") return `${title} are not one run, but came out the same.`;
      return [`${title}:`, ...comparisonBlocks(comparison, all).map((block) => block.replace(/^/gm, "  "))];
    }),
  ];
}

const otherInputTitle = (node?: string): string =>
  node === undefined ? "The runs had different inputs" : `${safeLine(node)} had different inputs`;

function nameOf({ node, instrument, request }: StageDiff, most = 40): string {
  const what = request === undefined ? instrument : truncated(request, most);
  return safeLine(what === undefined ? node : `${node} (${what})`);
}

function stageTable(stages: StageDiff[], all: boolean): string {
  const listed = firstOfEach(stages, ({ verdict }) => verdict, all ? Infinity : LISTED);
  const rows = listed.map((stage) => {
    const { nodeInB, verdict, after, byOrder, unchecked } = stage;
    const [text, colour] = VERDICTS[verdict];
    const from = verdict === "downstream" && `of ${after.slice(0, 3).join(", ")}${after.length > 3 ? ", …" : ""}`;
    const notes = [
      from,
      from && byOrder && "judged by order, not by an edge",
      nodeInB && `${nodeInB} in B`,
      ...unchecked,
    ].filter(Boolean);
    return [nameOf(stage), paint(colour, text), safeLine(notes.join("; "))];
  });
  const rest = stages.length - listed.length;
  return table(rows) + (rest > 0 ? `\n… and ${counted(rest, "more call")}; --all lists them` : "");
}

const isAnswer = ({ kind }: Cause): boolean => kind === "row" || kind === "reply";

function explanation(stage: StageDiff, all: boolean): string {
  const { changes } = stage;
  const shown = all ? Infinity : 3;
  const causes = withoutDuplicates(stage.causes);
  const why =
    causes.length > 0
      ? someChanges(causes, all ? Infinity : 5)
      : ["    Nothing else that the records hold has changed."];
  const title = paint("bold", nameOf(stage, Infinity));
  if (causes.some(isAnswer)) return [title, "  Why: the same request got another answer.", ...why].join("\n");
  return [title, "  Why:", ...why, "  What:", ...someChanges(changes, shown)].join("\n");
}

/**
 * Lists a change once if the record holds its text twice: in an argument, and under its own name. Short values may be
 * equal by chance, so they must share their path too.
 */
function withoutDuplicates(causes: Cause[]): Cause[] {
  const keyOf = ({ kind, path, before = "", after = "" }: Cause): string =>
    JSON.stringify([kind, before, after, before.length + after.length < 40 && path]);
  return [...new Map(causes.map((cause) => [keyOf(cause), cause])).values()];
}

function ignoredBlock(ignored: Ignored[]): string[] {
  const lines = [...groupBy(ignored, ({ by, stages }) => `${by} ${stages}`).values()].map((group) => {
    const { by, stages } = group[0] as Ignored;
    const where = stages.length > 0 ? `in ${stages.join(", ")}` : "in nothing that differed";
    return `  ${safeLine(`${group.map(({ field }) => field).join(", ")} (${by}), ${where}`)}`;
  });
  return lines.length > 0 ? [["Ignored:", ...lines].join("\n")] : [];
}

function conclusion(report: Comparison): string {
  const { same, could_not_check, result } = report.summary;
  const from = report.otherInput ? ", from different inputs" : "";
  if (result === "PASS") return `${paint("green", "SAME")}: ${counted(same, "call")} gave the same output${from}.`;
  if (result === "FAIL") return `${paint("red", "DIFFERENT")}: the runs part at ${safeLine(origin(report))}.`;
  return `${paint("yellow", "COULD NOT CHECK")}: ${counted(could_not_check, "call")}; the other ${same} gave the same output.`;
}

function origin({ first, cited, stages }: Comparison): string {
  const earlier = stages.slice(0, stages.findIndex(differs)).find(({ verdict }) => verdict === "could-not-check");
  if (earlier) return `${first} at the latest; ${earlier.node} could not be checked`;
  const behind = cited.find(({ node, comparison }) => node === first && comparison?.first)?.comparison;
  return behind ? `${first}, and the runs that it cites at ${origin(behind)}` : String(first);
}
