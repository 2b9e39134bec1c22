// A function that is not `async` may return a promise that has a handler already, and JavaScript cannot tell. Leaving
// our copy's rejection unhandled could then end a healthy process, so it is reported as a warning instead.
import type { StageCall } from "../call/stage-call.js";
import { isObjectOrFunction, warn } from "../errors.js";
import { setImmediate } from "../timers.js";
import { dataProperty } from "../value/kinds.js";

const subscribed = new WeakSet<object>();

/** Every way to subscribe to a promise, `await` included, first reads its `constructor`. */
export const WATCHED_PROMISE: object = Object.create(Promise.prototype, {
  constructor: {
    get(this: object): PromiseConstructor {
      subscribed.add(this);
      return Promise;
    },
    configurable: true,
  },
});

/** Warns if `promise` is rejected and the stage's caller has not subscribed to it by the end of that turn. */
export function warnIfUnhandled(promise: Promise<unknown>, call: StageCall): void {
  promise.catch((error: unknown) => {
    if (subscribed.has(promise)) return;
    const said = isObjectOrFunction(error) ? dataProperty(error, "message") : error;
    const message = call.run.cutText(typeof said === "string" ? said : "(no message)");
    setImmediate(() => {
      if (!subscribed.has(promise))
        warn(
          "unhandled-rejection",
          `The stage ${JSON.stringify(call.node)} failed, and its caller did not handle that: ${message}`,
        );
    });
  });
  Object.setPrototypeOf(promise, WATCHED_PROMISE);
}
