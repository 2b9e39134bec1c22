// All that a replay reads from a run before any code is called.
import type { IgnoreRules, SourceRun } from "../diff/index.js";
import { isDriverStage, stageOfNode } from "../format/index.js";
import { groupBy } from "../util/index.js";
import { openSeries, startOf } from "./continuations.js";
import { type InputOptions, type PipelineInput, pipelineInputOf } from "./input.js";
import { type RecordedExchange, readExchanges } from "./network/recorded.js";
import { requestLine } from "./network/tape.js";
import type { ReplayRow } from "./report.js";
import { Stubs } from "./stubs.js";

/** A replay uses it up, so each reads its own. */
export interface Recording {
  /** The run, and then its continuations. */
  series: [SourceRun, ...SourceRun[]];
  /** One for each run of the series. */
  stubs: [Stubs, ...Stubs[]];
  exchanges: RecordedExchange[];
  input: PipelineInput;
  /** In milliseconds. */
  started: number;
  duration: number;
  /** Why it cannot be replayed. */
  obstacles: ReplayRow[];
}

export async function readRecording(
  source: SourceRun,
  options: InputOptions & { stub?: readonly string[] },
  ignoreRules: IgnoreRules,
): Promise<Recording> {
  const series = await openSeries(source);
  const runs = series.map(({ run }) => run);
  const stubs = (await Promise.all(runs.map((run) => Stubs.read(run, options.stub)))) as Recording["stubs"];
  const exchanges = (await Promise.all(stubs.map(({ expected }) => readExchanges(expected, ignoreRules)))).flat();
  const input = await pipelineInputOf(series[0].run, options);
  const started = startOf(series[0].run);
  const ended = runs
    .flatMap(({ records }) => records)
    .reduce((last, { record }) => Math.max(last, Date.parse(record.time.ended)), started);
  const obstacles = [
    ...(input.obstacle ? [input.obstacle] : []),
    ...stubs.flatMap((each) => each.obstacles),
    ...stubs.flatMap(driverObstacles),
    ...exchanges.flatMap(answerObstacles),
  ];
  return { series, stubs, exchanges, input, started, duration: ended - started, obstacles };
}

/** A replay cannot answer a driver's call, and a live server's answer would show nothing about the recorded run. */
function driverObstacles({ expected }: Stubs): ReplayRow[] {
  const calls = expected.records.filter(({ record }) => isDriverStage(record.stage.name));
  const byCaller = groupBy(calls, ({ record }) => stageOfNode(record.stagewire?.parent ?? ""));
  return [...byCaller].map(([caller, [first]]) => {
    const fix = caller ? `Stub the stage that made it: --stub ${caller}` : "Make it inside a stage, and stub that";
    const detail = `a replay cannot answer this call. ${fix}`;
    return { result: "NOT-RUN", name: "driver", subject: first?.node, code: "driver-call", detail };
  });
}

function answerObstacles({ lacking: code, node, exchange }: RecordedExchange): ReplayRow[] {
  if (code === undefined) return [];
  const detail = `the response to ${requestLine(exchange)} is ${code.replace("-", " ")}`;
  return [{ result: "NOT-RUN", name: "exchange", subject: node, code, detail }];
}
