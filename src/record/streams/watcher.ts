import { isObjectOrFunction } from "../errors.js";
import { hasMethod, types } from "../value/kinds.js";
import type { Patcher } from "./patcher.js";

/** Told what the application pulls from a stream, before the application sees it. */
export interface StreamWatcher {
  readonly patcher: Patcher;
  /** Runs the stream's own code as the work of the stage that made it. */
  within<Result>(fn: () => Result): Result;
  /** Whether the code that is executing now is that stage's own. */
  readonly isWithin: boolean;
  item(value: unknown): void;
  /** A generator's return value. */
  returned(value: unknown): void;
  /** Throws if the record then cannot be written, which the stream's last read passes on. */
  end(partial?: string): void;
  fail(error: unknown): void;
  /** The stream is being consumed in a way that shows no items. */
  unobserved(reason: string): void;
}

/** For a watcher that needs only some of the events. */
export const IGNORING = { isWithin: false, item() {}, returned() {}, fail() {}, unobserved() {} };

export const STOPPED_EARLY = "the application stopped reading";

/** Ends the stream when no read is waiting to receive an error. A failed write then shows in `closed.error`. */
export function endQuietly(watcher: StreamWatcher, partial: string): void {
  try {
    watcher.end(partial);
  } catch {}
}

/** Misses a Proxy or a getter named `then`, since checking those would run the application's code. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return isObjectOrFunction(value) && hasMethod(value, "then");
}

/** Reports one step of an iterator or a reader, sync or async, and gives back what the step gave. */
export function watchStep(
  watcher: Pick<StreamWatcher, "within" | "fail" | "unobserved">,
  take: () => unknown,
  onResult: (result: IteratorResult<unknown>) => void,
): unknown {
  const failed = (error: unknown): never => {
    watcher.fail(error);
    throw error;
  };
  const passed = (result: unknown): unknown => {
    if (isObjectOrFunction(result) && runsCodeIfRead(result))
      watcher.unobserved("its items lie behind getters or a Proxy");
    else onResult((result ?? { done: true }) as IteratorResult<unknown>);
    return result;
  };
  let result: unknown;
  try {
    result = watcher.within(take);
  } catch (error) {
    failed(error);
  }
  return isThenable(result) ? result.then(passed, failed) : passed(result);
}

function runsCodeIfRead(result: object): boolean {
  for (let holder = result; holder !== null; holder = Object.getPrototypeOf(holder)) {
    if (types.isProxy(holder)) return true;
    const done = Object.getOwnPropertyDescriptor(holder, "done");
    const value = Object.getOwnPropertyDescriptor(holder, "value");
    if (done?.get || value?.get) return true;
    if (done && value) break;
  }
  return false;
}
