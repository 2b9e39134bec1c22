// Follows what a stage's function returned to the value that it settles on.

import { context } from "../../capture/index.js";
import { Placeholder } from "../../format/index.js";
import type { Method } from "../../util/index.js";
import type { CallResult } from "../call/result.js";
import { className, dataProperty, types } from "../value/kinds.js";
import { Patcher } from "./patcher.js";
import { type OnSettled, rejectAsOriginal, watchingPromises } from "./unhandled.js";
import { isThenable } from "./watcher.js";

/** Calls the stage's function, and gives what its caller is to get. */
export function followCall(result: CallResult, fn: () => unknown): unknown {
  const follow = (): unknown => followResult(result, result.call.start(fn));
  return types.isAsyncFunction(result.call.contents.definition.fn) ? follow() : watchingPromises(follow);
}

function followResult(result: CallResult, returned: unknown): unknown {
  const { call } = result;
  const isAsync = types.isAsyncFunction(call.contents.definition.fn);
  if (!isAsync && (types.isPromise(returned) || isThenable(returned))) call.contents.promised = true;
  if (isPlainPromise(returned)) return afterRecord(result, returned, (value) => value, !isAsync);
  if (isThenable(returned)) watchThenable(result, returned);
  else result.settle(returned);
  return returned;
}

/** A promise that settles after the write. If nobody handles its rejection, that stays unhandled. */
function afterRecord(
  result: CallResult,
  promise: Promise<unknown>,
  resultOf: Method,
  mayBeHandled = false,
): Promise<unknown> {
  result.call.noteOpen();
  const fail = (error: unknown): never => {
    result.call.threw(error);
    onSettled?.({ error });
    throw error;
  };
  const recorded: Promise<unknown> = promise.then((value) => {
    try {
      result.settle(resultOf(value));
    } catch (failure) {
      fail(failure);
    }
    onSettled?.();
    return value;
  }, fail);
  const onSettled: OnSettled | undefined = mayBeHandled ? rejectAsOriginal(promise, recorded, result.call) : undefined;
  // Keep own properties, such as the `cancel` or `child` that some libraries hang on a promise.
  for (const key of Object.getOwnPropertyNames(promise)) {
    Object.defineProperty(recorded, key, Object.getOwnPropertyDescriptor(promise, key) as PropertyDescriptor);
  }
  return recorded;
}

/** The methods besides `then` that start a lazy query or request, and give its result. */
const STARTERS = ["exec", "execute", "withResponse", "asResponse", Symbol.asyncIterator];

/** Waits for the caller to subscribe. Calling `then` here could start work, or consume a body that the caller wants raw. */
function watchThenable(result: CallResult, thenable: PromiseLike<unknown>): void {
  const { call } = result;
  const patcher = new Patcher();
  function unawaited(reason = "the query was not seen to run, and may have run as a copy"): void {
    call.contents.notRecorded.push({ side: "output", name: "awaited", reason });
    result.settle(new Placeholder("promise", className(thenable)));
  }

  function start(work: () => unknown): unknown {
    patcher.restore();
    call.awaited();
    return call.start(work);
  }

  function startBy(key: PropertyKey, work: () => unknown): unknown {
    const given = start(work);
    if (!isPlainPromise(given)) return followResult(result, given);
    // `withResponse()` gives the same result, with its response beside it.
    return afterRecord(result, given, (value) => (key === "withResponse" ? dataProperty(value, "data") : value));
  }

  try {
    patcher.patch(thenable, "then", (then, onValue, onError, ...rest) => {
      const recording = handlers(result, onValue, onError);
      return start(() => then(...recording, ...rest));
    });
    for (const key of ["catch", "finally"]) {
      patcher.patch(thenable, key, (_, ...args) => Object(thenable.then() ?? thenable)[key]?.(...args));
    }
    for (const key of STARTERS) {
      patcher.patch(thenable, key, (method, ...args) => startBy(key, () => method(...args)));
    }
  } catch {
    patcher.restore();
    unawaited("the thenable is frozen or widely shared");
    return;
  }
  call.noteOpen();
  call.onFinish.push(() => patcher.restore());
  // A subclass of Promise is not lazy: its work runs whether or not anyone awaits it.
  if (!types.isPromise(thenable)) call.deferred(unawaited);
}

/** The caller's handlers, which run after the write and as the caller's own work. */
function handlers(result: CallResult, onValue: unknown, onError: unknown): Method[] {
  const { owners } = context();
  const caller = owners.getStore();
  const rejected = (error: unknown): unknown => {
    if (typeof onError !== "function") throw error;
    return owners.run(caller, onError as Method, error);
  };
  return [
    (value) => {
      try {
        result.settle(value);
      } catch (failure) {
        return rejected(failure);
      }
      return typeof onValue === "function" ? owners.run(caller, onValue as Method, value) : value;
    },
    (error) => {
      result.call.threw(error);
      return rejected(error);
    },
  ];
}

/** Whether it is a native promise of any realm, and not an instance of a subclass. */
export function isPlainPromise(value: unknown): value is Promise<unknown> {
  if (!types.isPromise(value)) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Promise.prototype || Object.getPrototypeOf(Object.getPrototypeOf(prototype)) === null;
}
