import { buffer } from "node:stream/consumers";
import { IgnoreRules, ReplayError, type SourceRun } from "../diff/index.js";
import type { Reader } from "../files/index.js";
import { isDriverStage, stageOfNode } from "../format/index.js";
import { asReplayOf, type Closed, type Replay } from "../record/index.js";
import { groupBy, quoted } from "../util/index.js";
import { LateRuns, openSeries } from "./continuations.js";
import { AWS_KEYS, VENDOR_KEYS, withEnvironment } from "./environment.js";
import { type PipelineInput, pipelineInputOf } from "./input.js";
import { type Hooks, handlerIn, hooksOf, loadExports, type UserCode } from "./module.js";
import { withoutNetwork } from "./network/isolate.js";
import { type RecordedExchange, readExchanges } from "./network/recorded.js";
import { MATCH_MODES, requestLine, Tape } from "./network/tape.js";
import { Reviver } from "./recorded-values.js";
import { completionRows, lateRows, stageRows } from "./replay-verdict.js";
import { type CheckReport, checkReport, type ReplayCode, type ReplayRow } from "./report.js";
import { type Completion, scratchRun, streamOf, withScratchFolder } from "./scratch.js";
import { openOwnSource } from "./source.js";
import { Stubs } from "./stubs.js";

/** What a replay changes, leaves out or answers from the record. */
export interface ReplayOptions extends Hooks {
  /** Given to the pipeline in place of the run's recorded `input`. */
  input?: unknown;
  /** Fields to leave out in comparing the stages' outputs, as for `diff`, and in comparing JSON request bodies. */
  ignore?: readonly string[];
  /** Stages, or tools, that give their recorded result instead of being called: a database query, the clock. */
  stub?: readonly string[];
  /** With `"order"`, a request that differs still gets its stage's next answer, and is reported. Default: `"exact"`. */
  match?: "exact" | "order";
  /** For a run of `recordHandler`: headers to add to its request, such as the `authorization` that was cut. */
  headers?: Record<string, string> | Headers;
}

/** What `replay` gives: its checks, and what the pipeline returned or threw. */
export interface ReplayReport<Value = unknown> extends CheckReport<ReplayCode> {
  /** What the pipeline returned. A stream is read to its end, and this is the list of its items. */
  value?: Value;
  /** What it threw instead. */
  error?: unknown;
}

type Yielded<Value> = Value extends AsyncIterable<infer Item> | Generator<infer Item> ? Item[] : Value;

/**
 * Verifies a run, then calls the pipeline with its `input`, answering each HTTP request from the recorded bytes. Until
 * that is over, the whole process has no network.
 */
export function replay<Value>(
  run: string | Reader,
  pipeline:
    | ((input: never) => Value)
    | {
        /** A module's default export: the function that takes the run's input. */
        default: (input: never) => Value;
      },
  options?: ReplayOptions,
): Promise<ReplayReport<Yielded<Awaited<Value>>>>;
export function replay(run: string | Reader, code: UserCode, options?: ReplayOptions): Promise<ReplayReport>;
export async function replay(run: string | Reader, code: UserCode, options: ReplayOptions = {}): Promise<ReplayReport> {
  const { match = "exact" } = options;
  if (!MATCH_MODES.includes(match))
    throw new ReplayError("bad-option", `match is "exact" or "order", not ${quoted(String(match))}.`);
  const ignoreRules = new IgnoreRules(options.ignore);
  const series = await openSeries(await openOwnSource(run));
  const [source] = series;
  const recorded = series.map(({ run }) => run);
  const allStubs = await Promise.all(recorded.map((each) => Stubs.read(each, options.stub, recorded)));
  const [stubs, ...lateStubs] = allStubs as [Stubs, ...Stubs[]];
  const exchanges = (await Promise.all(allStubs.map(({ expected }) => readExchanges(expected, ignoreRules)))).flat();
  const input = await pipelineInputOf(source.run, options);
  const obstacles = [
    ...(input.obstacle ? [input.obstacle] : []),
    ...allStubs.flatMap((each) => each.obstacles),
    ...allStubs.flatMap(driverObstacles),
    ...exchanges.flatMap(answerObstacles),
  ];
  if (obstacles.length > 0) return checkReport(source.citation, obstacles);

  const tape = new Tape(exchanges, match);
  return withScratchFolder(async (folder) => {
    const { completion, reviver, runs, late } = await withEnvironment([...VENDOR_KEYS, ...AWS_KEYS], () =>
      withoutNetwork(tape, folder, () => runPipeline({ series, code, input, stubs: allStubs, dir: folder }, options)),
    );
    const ended = completionRows(source.run, completion);
    const lostMethod = ended.length > 0 && reviver.missingMethodAdvice(completion);
    const rows: ReplayRow[] = lostMethod
      ? [{ result: "NOT-RUN", name: "input", code: "class-instance", detail: lostMethod }]
      : [
          ...tape.rows(),
          ...(await stageRows(stubs, runs, ignoreRules)),
          ...(await lateRows(lateStubs, late, ignoreRules)),
          ...ended,
        ];
    if (input.caveat && rows.some(({ result }) => result === "FAIL")) rows.unshift(input.caveat);
    const outcome = completion.threw ? { error: completion.error } : { value: completion.value };
    return { ...checkReport(source.citation, rows), ...outcome };
  });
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

/** `runs` lists the runs that the pipeline started itself, and then the scratch run around them. */
async function runPipeline(
  {
    series,
    code,
    input,
    stubs,
    dir,
  }: { series: [SourceRun, ...SourceRun[]]; code: UserCode; input: PipelineInput; stubs: Stubs[]; dir: string },
  options: ReplayOptions,
): Promise<{ completion: Completion; reviver: Reviver; runs: Closed[]; late: Closed[] }> {
  const started: Promise<Closed>[] = [];
  const late = new LateRuns(series);
  let reviver = new Reviver(options.revive);
  const context: Replay = {
    source: series[0].citation,
    scratch: dir,
    onRun: (closed, kind) => void (kind === "continuation" ? late.add(closed) : started.push(closed)),
    stub: (definition, args) =>
      (stubs.find((each) => each.hasResultFor(definition)) ?? stubs[0])?.replacing(definition, args, reviver),
  };
  const exports = await asReplayOf(context, () => loadExports(code));
  const pipeline = input.value instanceof Request ? handlerIn(exports, input.value.method) : exports.default;
  if (typeof pipeline !== "function") {
    const name = typeof code === "string" ? code : "The module";
    const wanted = input.value instanceof Request ? "that recordHandler returned" : "that takes the run's input";
    throw new ReplayError("bad-module", `${name} has no default export to call. Export the function ${wanted}.`);
  }
  const { revive, encode } = hooksOf(exports, options);
  reviver = new Reviver(revive);
  const argument = input.isRecorded ? reviver.revive(input.value) : input.value;
  const { completion, closed } = await scratchRun(
    { dir, encode },
    () => asReplayOf(context, async () => drained(await pipeline(argument))),
    { keepsOutput: true },
  );
  return { completion, reviver, runs: [...(await Promise.all(started)), closed], late: await late.closed() };
}

/** A stream does its work as it is read, which must happen while the network is closed. */
async function drained(value: unknown): Promise<unknown> {
  const result: { value?: unknown; closed?: unknown } = Object(value);
  if (result.closed instanceof Promise && "value" in result) return { ...result, value: await drained(result.value) };
  if (value instanceof Response && !value.bodyUsed) {
    // A response that the application built has no URL. Read its own body, not a clone's: the recorder watches that.
    if (value.url === "" && value.body) return new Response(await buffer(value.body), value);
    await value.clone().arrayBuffer();
    return value;
  }
  const stream = streamOf(value);
  if (stream === undefined) return value;
  const items: unknown[] = [];
  for await (const item of stream) items.push(item);
  return items;
}
