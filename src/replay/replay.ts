import type { Reader } from "../files/index.js";
import { Checker, type ReplayOptions, type ReplayReport } from "./check.js";
import { assertModuleExists, type UserCode } from "./module.js";
import { checkReport } from "./report.js";
import { Session } from "./session.js";
import { copyFor, openOwnSource } from "./source.js";
import { checkStubNames } from "./stubs.js";

type Yielded<Value> = Value extends AsyncIterable<infer Item> | Generator<infer Item> ? Item[] : Value;

/**
 * Verifies a run, then calls the pipeline with its `input`, answering its HTTP, SQL, Redis and MCP calls from the run.
 * Until that is over, the whole process has no network.
 *
 * A request gets the earliest unused answer to it: first from the same stage call, then from the same stage, then from
 * any. Exchanges that overlapped are answered in the order in which they ended. Where the client gave up, the replay
 * waits until it gives up again. For Redis, `EVAL` matches `EVALSHA`.
 *
 * `current().runId` and `ticket()` are the run's. If the pipeline calls `run` itself, that run is recorded as usual
 * and names its source as `replay_of`, though with `out` or in a suite it goes to a temporary folder. So does a
 * server's request, which is recorded without the options `dir`, `when`, `encrypt`, `sign`, `push` and `onClose`.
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
  assertModuleExists(code);
  const copy = copyFor(run);
  let session: Session | undefined;
  try {
    const prepared = await checker.read(await openOwnSource(run, copy));
    const { series, obstacles } = prepared.recording;
    checkStubNames(
      series.flatMap(({ run }) => run.records),
      options.stub,
    );
    if (obstacles.length > 0) return checkReport(series[0].citation, obstacles);
    session = await Session.open(code);
    await session.application.load(checker.timeout);
    return await checker.check(session, prepared);
  } finally {
    copy?.remove();
    if (session) await end?.(session);
  }
}
