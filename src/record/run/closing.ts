// Closing a run once its function is over: the wait for open calls, the manifest and signature, then `push` and `onClose`.
import { context } from "../../capture/index.js";
import { SIGNATURES_FOLDER } from "../../format/index.js";
import { messageOf, processWide } from "../../util/index.js";
import type { Closed } from "../api/options.js";
import type { Settings } from "../api/settings.js";
import { warn, warnOfWriteFailure } from "../errors.js";
import { clearTimeout, setImmediate, setTimeout } from "../timers.js";
import type { OpenRun } from "./open-run.js";

const RUN_ENDED = "the run ended";

/** Closes the run now, with the reason that its open calls' gaps will give. */
export type StopWaiting = (because: string) => void;

/** Closes the run when it is idle. If it is idle already and does not linger, the manifest is on disk before this returns. */
export function closeWhenDone(run: OpenRun, onClosed: (closed: Closed) => void): StopWaiting {
  run.deadline ??= run.now() + run.settings.closeTimeout;
  if (run.isIdle && !run.lingers) {
    closeNow(run, RUN_ENDED, onClosed);
    return () => {};
  }
  const { closeTimeout } = run.settings;
  const stopWaiting = (because: string): void => {
    if (!waitingRuns().delete(stopWaiting)) return;
    run.onChange = undefined;
    clearTimeout(timer);
    closeNow(run, because, onClosed);
  };
  // The wait never keeps the process alive.
  const timer = setTimeout(stopWaiting, closeTimeout, `the run closed after waiting ${closeTimeout} ms`).unref();
  waitingRuns().add(stopWaiting);
  // The caller of the stage that has just ended may be about to start another.
  run.onChange = () => run.isIdle && setImmediate(() => run.onChange && run.isIdle && stopWaiting(RUN_ENDED));
  run.onChange();
  return stopWaiting;
}

function waitingRuns(): Set<StopWaiting> {
  return processWide("waiting-runs", () => {
    const waiting = new Set<StopWaiting>();
    const closeAll = (): void => {
      for (const stopWaiting of waiting) stopWaiting("the process ended");
    };
    process.on("beforeExit", closeAll).on("exit", closeAll);
    return waiting;
  });
}

function closeNow(run: OpenRun, because: string, onClosed: (closed: Closed) => void): void {
  const { id, dir, sign } = run.settings;
  const closed: Closed = { id, dir, head: null, complete: false };
  const failed = (error: unknown): void => {
    warnOfWriteFailure(dir, error);
    run.error ??= error as Error;
  };
  try {
    const end = run.close(because);
    Object.assign(closed, end);
    if (sign && end) run.files.commit(`${SIGNATURES_FOLDER}/1.json`, Buffer.from(sign(end.head)));
  } catch (error) {
    failed(error);
  }
  const done = (): void => onClosed(run.error ? { ...closed, error: run.error } : closed);
  const closing = run.files.close();
  if (closing) closing.catch(failed).then(done);
  else done();
}

/** Calls `push` and `onClose`, outside any run so that their traffic is not recorded. Never rejects. */
export function announce({ push, onClose }: Settings, closed: Closed): Promise<Closed> {
  const failed = (what: string, error: unknown): void =>
    warn(`${what}-failed`, `${what} failed for run ${closed.id}: ${messageOf(error)}`);
  return context().owners.run(undefined, async () => {
    if (push && closed.head !== null) {
      try {
        await push({ id: closed.id, dir: closed.dir });
      } catch (error) {
        failed("push", error);
        closed.error ??= error as Error;
      }
    }
    (async () => onClose?.(closed))().catch((error) => failed("onClose", error));
    return closed;
  });
}
