import { context } from "../../capture/index.js";
import { deferred, processWide } from "../../util/index.js";
import { badArgument, RecordError, warnOfWriteFailure, writeFailure } from "../errors.js";
import { announce, closeWhenDone, type StopWaiting } from "../run/closing.js";
import { OpenRun } from "../run/open-run.js";
import { asideInReplay, replaySource } from "../run/replay-source.js";
import { followGenerator } from "../run/run-generator.js";
import { claimInput } from "../run/wrong-run.js";
import { withConfigured } from "./configured.js";
import { offerToDrain } from "./drain.js";
import { IS_SCRATCH, isDisabled, STAND_BY } from "./internal.js";
import type { Closed, RunOptions, RunResult } from "./options.js";
import { currentScope, RunScope } from "./scope.js";
import { type Settings, settingsOf } from "./settings.js";
import { standBy } from "./stand-by.js";

/**
 * Records the stages that `fn` calls as one chain. Resolves when `fn` does; if `fn` throws, closes and rethrows. If
 * `fn` is a generator, the run stays open until the generator ends or `closeTimeout` has passed. With
 * `STAGEWIRE_DISABLE=1` nothing is written, and the result has the same shape, with `head: null`.
 */
export async function run<In, Out>(options: RunOptions<In>, fn: (input: In) => Out): Promise<RunResult<Awaited<Out>>> {
  const disabled = isDisabled();
  // With recording off, the signing key need not be there.
  const given = disabled
    ? { ...options, sign: undefined }
    : replaySource() || IS_SCRATCH in Object(options)
      ? options
      : withConfigured(options);
  const settings = settingsOf(replaySource()?.movesRuns ? { ...given, ...asideInReplay() } : given);
  if (typeof fn !== "function") throw badArgument("The second argument of run()", "a function", fn);
  const input = options.input as In;
  currentScope()?.giveWay();
  const { opened, error: unrecorded } = disabled ? {} : start(settings, input);
  const scope = opened && new RunScope(opened);
  const unclaim = opened && claimInput(opened, input, currentScope()?.run);

  const { promise: closed, resolve: settle } = deferred<Closed>();
  replaySource()?.onRun?.(closed);
  const onClosed = (result: Closed): void => {
    unclaim?.();
    settle(announce(settings, result));
  };
  let stopWaiting: StopWaiting | undefined;
  function close(): StopWaiting | undefined {
    if (opened) return closeWhenDone(opened, onClosed);
    const { id, dir } = settings;
    onClosed({ id, dir, head: null, complete: false, ...(unrecorded && { error: unrecorded }) });
    return undefined;
  }
  if (opened) {
    offerToDrain(closed, (because) => {
      if (!stopWaiting) opened.addGap("never-ended", `${because} while it had not returned`);
      stopWaiting ??= close();
      stopWaiting?.(because);
    });
  }
  function giveUp(): void {
    if (stopWaiting) return;
    opened?.addGap("never-ended", "its function was waiting for a promise that can never settle");
    stopWaiting = close();
  }
  try {
    // Awaited inside, so that a lazy thenable starts its work in the run.
    const result = context().owners.run(scope, async () => await fn(input));
    if (opened) unreachableResults().register(result, giveUp, giveUp);
    const value = await result;
    opened?.returned(value);
    if (scope) followGenerator(scope, value);
    return { value, id: settings.id, dir: settings.dir, closed };
  } catch (error) {
    if (opened) opened.thrown = { error };
    throw error;
  } finally {
    if (opened) unreachableResults().unregister(giveUp);
    stopWaiting ??= close();
  }
}

Object.defineProperty(run, STAND_BY, { value: standBy });

/** A pending promise is collected only once nothing can settle it. Its run would otherwise stay in memory for good. */
function unreachableResults(): FinalizationRegistry<() => void> {
  return processWide("unreachable-results", () => new FinalizationRegistry((giveUp) => giveUp()));
}

/** Under `fail-open`, a run whose folder cannot be made has only an error. */
function start(settings: Settings, input: unknown): { opened?: OpenRun; error?: Error } {
  try {
    return { opened: new OpenRun(settings, input) };
  } catch (cause) {
    if (cause instanceof RecordError) throw cause;
    const error = writeFailure("The folder", settings.dir, cause);
    if (settings.policy === "fail-closed") throw error;
    warnOfWriteFailure(settings.dir, error, " The run goes on unrecorded.");
    return { error };
  }
}
