// Calls the pipeline once for a recording, and compares what it does with what the run did.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { IgnoreRules } from "../diff/index.js";
import { tagsOf } from "../read/index.js";
import { ANY_STAGE, asReplayOf, type Closed, type Replay, type RunOptions } from "../record/index.js";
import { cutText } from "../redact/index.js";
import { deferred, messageOf } from "../util/index.js";
import { type Keeper, replayId, shownRunId } from "./baseline.js";
import { setClock } from "./clock.js";
import { LateRuns } from "./continuations.js";
import { endLoading } from "./drivers/children.js";
import { isRequest, responseOf } from "./input.js";
import { type Hooks, hooksOf } from "./module.js";
import { playTape } from "./network/isolate.js";
import { type MatchMode, Tape } from "./network/tape.js";
import { Reviver } from "./recorded-values.js";
import type { Recording } from "./recording.js";
import { completionRows, counterpartOf, lateRows, outsideCallRows, stageRows } from "./replay-verdict.js";
import type { ReplayRow } from "./report.js";
import { type Completion, scratchRun, within } from "./scratch.js";
import type { Session } from "./session.js";

export interface AttemptOptions extends Hooks {
  ignoreRules: IgnoreRules;
  match: MatchMode;
  /** Origins to which a changed request is really sent. */
  live?: readonly string[];
  /** How much longer than the run the replay may take, in milliseconds. */
  timeout: number;
  /** How much later than in the run the clock starts. */
  delay?: number;
  /** Whether the runs that the pipeline starts itself go to the temporary folder too. */
  movesRuns: boolean;
  baseline?: Keeper;
}

export interface Attempt {
  rows: ReplayRow[];
  /** Absent if the pipeline hung, or threw where nothing caught it. */
  completion?: Completion;
  /** The status of the response, if the run is a server's. */
  status?: number;
}

export async function attempt(session: Session, recording: Recording, options: AttemptOptions): Promise<Attempt> {
  const { series, stubs, exchanges, drivers, input } = recording;
  const { application } = session;
  const { ignoreRules, baseline } = options;
  const [source] = series;
  const tape = new Tape(exchanges, options.match, options.live);
  const dir = mkdtempSync(join(session.folder, "run-"));
  const runId = shownRunId(source);
  const aside = (): Partial<RunOptions> => ({
    dir,
    id: replayId(runId),
    packed: false,
    encrypt: undefined,
    ...baseline?.storage,
  });
  const started: Promise<Closed>[] = [];
  const late = new LateRuns(series);
  let reviver = new Reviver(options.revive);
  const context: Replay = {
    source: source.citation,
    runId,
    scratch: dir,
    tags: baseline && tagsOf(source.run.records),
    aside,
    movesRuns: options.movesRuns,
    onRun: (closed, kind) => void (kind === "continuation" ? late.add(closed) : started.push(closed)),
    stub: (definition, args) =>
      (stubs.find((each) => each.hasResultFor(definition)) ?? stubs[0]).replacing(definition, args, reviver),
  };

  async function call(pipeline: (input: unknown) => Promise<unknown>): Promise<Played> {
    const { revive, encode } = hooksOf(application.exports, options);
    reviver = new Reviver(revive);
    const argument = input.isRecorded ? reviver.revive(input.value) : input.value;
    const { tags } = source.run.records[0]?.record.stagewire ?? {};
    const kept = isRequest(input.value) ? {} : { input: argument, tags, [ANY_STAGE]: true };
    setClock(recording.started + (options.delay ?? 0));
    const { completion, closed } = await asReplayOf({ ...context, onRun: undefined, movesRuns: false }, () =>
      scratchRun({ ...aside(), ...kept, encode }, () => asReplayOf(context, () => pipeline(argument)), {
        keepsOutput: true,
      }),
    );
    return { completion, runs: [...(await Promise.all(started)), closed], late: await late.closed() };
  }

  try {
    const pipeline = await application.pipelineFor(input.value);
    endLoading();
    const limit = options.timeout + recording.duration;
    const played = await playTape(tape, () => untilStopped(session, limit, () => drivers.play(() => call(pipeline))));
    // Nothing could answer such a call, so whatever went otherwise afterwards shows no change in the code.
    const unanswerable = outsideCallRows(series, tape.unanswered());
    if (unanswerable.length > 0)
      return { rows: unanswerable, completion: "result" in played ? undefined : played.completion };
    if ("result" in played)
      return {
        rows: [
          ...[...(await tape.rows()), ...drivers.rows()].filter(({ code }) => code !== "request-not-made"),
          played,
        ],
      };
    const { completion } = played;
    const ended = completionRows(source.run, completion);
    const lostMethod = ended.length > 0 && reviver.missingMethodAdvice(completion);
    if (lostMethod)
      return { completion, rows: [{ result: "NOT-RUN", name: "input", code: "class-instance", detail: lostMethod }] };
    const again = await counterpartOf(stubs[0], played.runs);
    const rows = [
      ...(await tape.rows()),
      ...drivers.rows(),
      ...application.children.map(childRow),
      ...(await stageRows(stubs[0], again?.run, ignoreRules)),
      ...(await lateRows(stubs.slice(1), played.late, ignoreRules)),
      // A continuation does not wait for such a call, so it may not have arrived yet.
      ...outsideCallRows(series.slice(1)),
      ...ended,
    ];
    if (again) baseline?.keep(dir, again.id);
    const response = again && (await responseOf(again.run));
    // A server writes its response, and returns nothing.
    if (!completion.threw) completion.value ??= response;
    return { rows, completion, status: response?.status };
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

interface Played {
  completion: Completion;
  /** Those that the pipeline started itself, and then the scratch run around them. */
  runs: Closed[];
  late: Closed[];
}

/** Gives a row instead if `work` takes longer than `limit`, or if an error is thrown that nothing catches. */
async function untilStopped(session: Session, limit: number, work: () => Promise<Played>): Promise<Played | ReplayRow> {
  const failure = { result: "FAIL", name: "outcome" } as const;
  const crashed = deferred<ReplayRow>();
  session.onUncaught = (error) =>
    crashed.resolve({
      ...failure,
      code: "outcome-differs",
      detail: `nothing caught the error: ${cutText(messageOf(error))}`,
    });
  try {
    const settled = await within(limit, Promise.race([work(), crashed.promise]));
    const detail = "the pipeline did not end. If it is only slow, raise --timeout";
    return settled?.value ?? { ...failure, code: "never-ended", detail };
  } finally {
    session.onUncaught = undefined;
  }
}

function childRow(subject: string): ReplayRow {
  const detail = "it started while the module loaded, and the pipeline's calls did not reach it";
  return { result: "NOT-RUN", name: "child", subject, code: "child-started", detail };
}
