// All that a replay reads from a run before any code is called.

import type { IgnoreRules, SourceRun } from "../diff/index.js";
import { openSeries, startOf } from "./continuations.js";
import { DriverTape } from "./drivers/tape.js";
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
  drivers: DriverTape;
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
  const drivers = await DriverTape.read(
    stubs.map(({ expected }) => expected),
    ignoreRules,
  );
  const input = await pipelineInputOf(series[0].run, options);
  const started = startOf(series[0].run);
  const ended = runs
    .flatMap(({ records }) => records)
    .reduce((last, { record }) => Math.max(last, Date.parse(record.time.ended)), started);
  const obstacles = [
    ...(input.obstacle ? [input.obstacle] : []),
    ...stubs.flatMap((each) => each.obstacles),
    ...drivers.obstacles,
    ...exchanges.flatMap(answerObstacles),
  ];
  return { series, stubs, exchanges, drivers, input, started, duration: ended - started, obstacles };
}

function answerObstacles({ lacking: code, node, exchange }: RecordedExchange): ReplayRow[] {
  if (code === undefined) return [];
  const detail = `the response to ${requestLine(exchange)} is ${code.replace("-", " ")}`;
  return [{ result: "NOT-RUN", name: "exchange", subject: node, code, detail }];
}
