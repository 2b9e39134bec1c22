// p-queue, which LangChain's clients use, starts a job in the async context of the job that ended before it.
import { guarded, reportFault } from "../http/owner.js";
import { applyAs, currentOwner, wrap } from "../http/transports/hooks.js";
import type { ModuleHook } from "../modules.js";

const QUEUE_METHODS = ["add", "addAll", "onEmpty", "onIdle", "pause"];

const examined = new WeakSet<object>();
/** For a queue that was found as a job was added to it, how many jobs that were not bound have yet to start. */
const unboundJobs = new WeakMap<object, number>();

export const P_QUEUE_HOOKS: ModuleHook[] = [
  { file: /[\\/]p-queue[\\/]dist[\\/]index\.js$/, hook: (exports) => bindQueueClass(exports.default?.prototype) },
  // From version 7 it is an ES module, which no cache lists. Its base class reveals it at a queue's first event.
  { file: /[\\/]eventemitter3[\\/]index\.js$/, hook: (exports) => watchEmitters(exports.prototype as object) },
];

function watchEmitters(prototype: object): void {
  wrap(prototype, "emit", (emit, emitter, args) => {
    guarded(undefined, () => {
      const [event] = args;
      if (bindQueueClass(Object.getPrototypeOf(emitter)) && event === "add") declareIfJobWaits(emitter);
      const waiting = event === "active" && unboundJobs.get(emitter);
      if (waiting) unboundJobs.set(emitter, waiting - 1);
    });
    return emit.apply(emitter, args);
  });
}

/** Returns whether p-queue's class is in this prototype chain, and was not bound before. */
function bindQueueClass(prototype: object | null | undefined): boolean {
  if (!prototype || examined.has(prototype)) return false;
  examined.add(prototype);
  if (!QUEUE_METHODS.every((name) => Object.hasOwn(prototype, name)))
    return bindQueueClass(Object.getPrototypeOf(prototype));
  wrap(prototype, "add", (add, queue, args) => {
    const [job, ...rest] = args;
    if (typeof job !== "function") return add.apply(queue, args);
    const owner = currentOwner();
    function bound(this: object, ...given: unknown[]): unknown {
      return applyAs(owner, job as () => unknown, this, given);
    }
    return add.call(queue, bound, ...rest);
  });
  return true;
}

/** The job that revealed the class is in the queue already. Unless it starts at once, it may start in any context. */
function declareIfJobWaits(queue: object): void {
  const owner = currentOwner();
  unboundJobs.set(queue, Reflect.get(queue, "size"));
  queueMicrotask(() => {
    if (unboundJobs.get(queue)) reportFault(owner, "a job waited in a p-queue that had not been bound yet");
  });
}
