// A function that is not `async` may return a promise that has a handler already, and a promise does not tell. Our copy's
// rejection may stay unhandled only if the original's would have, or it could end a healthy process. V8's hook for new
// promises shows each subscription, since `then` and `await` both make a promise whose parent is the one subscribed to.
import type { StageCall } from "../call/stage-call.js";
import { isObjectOrFunction, warn } from "../errors.js";
import { setImmediate } from "../timers.js";
import { dataProperty } from "../value/kinds.js";

interface Subscriptions {
  count: number;
  onMore?: () => void;
}

/** Of each promise that was made during a watched call. */
let subscriptions = new WeakMap<object, Subscriptions>();
let runningCalls = 0;
let unsettledCopies = 0;
let stopHook: (() => void) | undefined;

function onNewPromise(promise: object, parent: object | undefined): void {
  if (runningCalls > 0) subscriptions.set(promise, { count: 0 });
  else if (unsettledCopies === 0) {
    stopHook?.();
    stopHook = undefined;
    // Counts would go stale while the hook is off.
    subscriptions = new WeakMap();
  }
  const ofParent = parent && subscriptions.get(parent);
  if (!ofParent) return;
  ofParent.count++;
  ofParent.onMore?.();
}

/** Runs `call`, and counts the subscriptions to each promise that it makes. */
export function watchingPromises<Result>(call: () => Result): Result {
  stopHook ??= startHook();
  runningCalls++;
  try {
    return call();
  } finally {
    runningCalls--;
  }
}

function startHook(): () => void {
  try {
    return process.getBuiltinModule("node:v8").promiseHooks.onInit(onNewPromise) as () => void;
  } catch {
    // Another runtime may lack the hook. Then no rejection is known to be unhandled.
    return () => {};
  }
}

/** Call inside `watchingPromises`. `copy` is our one subscription to `original`, and goes to the stage's caller. */
export function rejectAsOriginal(original: object, copy: Promise<unknown>, call: StageCall): OnSettled {
  unsettledCopies++;
  return (rejection) => {
    if (rejection === undefined) return void unsettledCopies--;
    const [ofOriginal, ofCopy] = [subscriptions.get(original), subscriptions.get(copy)];
    const handle = (): void => void copy.catch(() => {});
    // A promise from before the call may have any number of handlers.
    const isInDoubt = ofOriginal?.count !== 1;
    if (isInDoubt) handle();
    else ofOriginal.onMore = handle;
    const message = isInDoubt && ofCopy?.count === 1 ? describe(rejection.error, call) : undefined;
    setImmediate(() => {
      unsettledCopies--;
      if (message && ofCopy?.count === 1) warn("unhandled-rejection", message);
    });
  };
}

/** Must be called once, just before the copy settles. */
export type OnSettled = (rejection?: { error: unknown }) => void;

function describe(error: unknown, call: StageCall): string {
  const said = isObjectOrFunction(error) ? dataProperty(error, "message") : error;
  const message = call.run.cutText(typeof said === "string" ? said : "(no message)");
  return `The stage ${JSON.stringify(call.node)} failed, and its caller did not handle that: ${message}`;
}
