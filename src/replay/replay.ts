import type { Reader } from "../files/index.js";
import { Checker, type ReplayOptions, type ReplayReport } from "./check.js";
import type { UserCode } from "./module.js";
import { checkReport } from "./report.js";
import { Session } from "./session.js";
import { openOwnSource } from "./source.js";
import { checkStubNames } from "./stubs.js";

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
export function replay(run: string | Reader, code: UserCode, options: ReplayOptions = {}): Promise<ReplayReport> {
  return replayOne(run, code, options, (session) => session.close());
}

/** `end` is called last. A command leaves the network closed, since the module runs on until the process exits. */
export async function replayOne(
  run: string | Reader,
  code: UserCode,
  options: ReplayOptions,
  end?: (session: Session) => Promise<void>,
): Promise<ReplayReport> {
  const checker = new Checker(options, false);
  const prepared = await checker.read(await openOwnSource(run));
  const { series, obstacles } = prepared.recording;
  checkStubNames(
    series.flatMap(({ run }) => run.records),
    options.stub,
  );
  if (obstacles.length > 0) return checkReport(series[0].citation, obstacles);
  const session = await Session.open(code);
  try {
    await session.application.load(checker.timeout);
    return await checker.check(session, prepared);
  } finally {
    await end?.(session);
  }
}
